// Scrollable tables and formulas, the figure lightbox, sidebar dialogs and printing.
// book.css has the styles for the classes that are set here.
(() => {
  const SCROLL_CONTAINER_SELECTOR =
    ".book-scroll, .pst-scrollable-table-container, pre, span.math, div.math mjx-container";
  const OVERFLOW_TOLERANCE_PX = 3; // an italic glyph can extend beyond its formula's box
  const MAX_NOWRAP_LABEL_LENGTH = 20; // as in tools/sphinx_extensions/supplement.py
  const MAX_NOWRAP_HEADER_LENGTH = 11;
  const MAX_STICKY_WIDTH_FRACTION = 0.7;

  /** Set the classes that control line wrapping in the outputs and tables of `article`. */
  function setWrappingClasses(article) {
    // Text that is aligned by consecutive spaces must not wrap.
    for (const output of article.querySelectorAll(".cell_output pre")) {
      output.classList.toggle("aligned-columns", output.textContent.includes("  "));
    }
    // By default, row labels wrap at every word before their table overflows.
    for (const label of article.querySelectorAll(".book-table tbody th")) {
      const isShort = label.textContent.length <= MAX_NOWRAP_LABEL_LENGTH;
      label.classList.add(isShort ? "nowrap-label" : "long-label");
    }
    // Short headers must not wrap at a hyphen or a one-letter word: "Plug-in", "Student's t".
    for (const header of article.querySelectorAll(".book-table thead th")) {
      const isShort = header.textContent.length <= MAX_NOWRAP_HEADER_LENGTH;
      header.classList.toggle("nowrap-label", isShort && /-|^. | .$/.test(header.textContent));
    }
  }

  /** Return the width in pixels by which the content of `container` overflows it. */
  function getOverflowWidth(container) {
    return container.scrollWidth - container.clientWidth;
  }

  /** Give `container` the class `clipped-right` if it can scroll further to the right. */
  function updateClippedClass(container) {
    const clippedWidth = getOverflowWidth(container) - container.scrollLeft;
    container.classList.toggle("clipped-right", clippedWidth > OVERFLOW_TOLERANCE_PX);
  }

  /** Make the row labels or first column of `table` sticky, unless too wide for `container`. */
  function updateStickyLabels(container, table) {
    const firstRow = table.tBodies[0].rows[0];
    const labelCount = firstRow.querySelectorAll("th").length || 1;
    const widths = [...firstRow.cells].map((cell) => cell.getBoundingClientRect().width);
    const getOffset = (index) => widths.slice(0, index).reduce((sum, width) => sum + width, 0);
    const isSticky = getOffset(labelCount) < MAX_STICKY_WIDTH_FRACTION * container.clientWidth;
    for (const row of table.rows) {
      [...row.cells].slice(0, labelCount).forEach((cell, index) => {
        cell.classList.toggle("sticky-label", isSticky);
        cell.style.left = `${getOffset(index)}px`;
      });
    }
  }

  /** Update the overflow classes and sticky labels of each scroll container in `article`. */
  function updateScrollContainers(article) {
    const containers = [...article.querySelectorAll(SCROLL_CONTAINER_SELECTOR)];
    const overflowing = new Set(
      containers.filter((container) => getOverflowWidth(container) > OVERFLOW_TOLERANCE_PX),
    );
    // Separate loops avoid a layout for each container.
    requestAnimationFrame(() => {
      for (const container of containers) {
        container.classList.toggle("overflowing", overflowing.has(container));
      }
      for (const container of containers) {
        if (overflowing.has(container) || container.matches(".clipped-right")) {
          updateClippedClass(container);
        }
      }
      for (const container of overflowing) {
        if (container.querySelector("tbody tr")) {
          updateStickyLabels(container, container.firstElementChild);
        }
      }
    });
  }

  /** Show an enlarged copy of `image` in a modal dialog. */
  function openLightbox(image) {
    const dialog = document.createElement("dialog");
    dialog.className = "lightbox";
    dialog.innerHTML = "<button>Close</button>";
    dialog.append(Object.assign(new Image(), { src: image.src, alt: image.alt }));
    dialog.onclick = () => dialog.close();
    dialog.onclose = () => dialog.remove();
    document.body.append(dialog);
    dialog.showModal();
    dialog.focus(); // with the focus on the Close button, the arrow keys would scroll the page
  }

  /** Open the lightbox when `image` is clicked or receives the Enter key. */
  function addLightboxListeners(image) {
    image.tabIndex = 0;
    image.onclick = () => openLightbox(image);
    image.onkeydown = (event) => {
      if (event.key !== "Enter") return;
      event.preventDefault(); // otherwise the same key press would activate Close
      openLightbox(image);
    };
  }

  /** Complete the theme's handling of the dialog for `sidebar`, "primary" or "secondary". */
  function addSidebarListeners(sidebar) {
    const dialog = document.querySelector(`#pst-${sidebar}-sidebar-modal`);
    // Otherwise the dialog would cover the linked section, or still be open after Back.
    dialog?.addEventListener("click", (event) => {
      if (event.target.closest("a")) dialog.close();
    });
    // The theme blurs the button before it opens the dialog, so it cannot restore the focus.
    dialog?.addEventListener("keydown", (event) => {
      if (event.key === "Escape") document.querySelector(`.${sidebar}-toggle`).focus();
    });
  }

  /** Use the light theme until printing ends, because browsers omit the dark background. */
  function setPrintTheme() {
    const { dataset } = document.documentElement;
    const screenTheme = dataset.theme;
    dataset.theme = "light";
    addEventListener("afterprint", () => (dataset.theme = screenTheme), { once: true });
  }

  addEventListener("DOMContentLoaded", () => {
    ["primary", "secondary"].forEach(addSidebarListeners);
    addEventListener("beforeprint", setPrintTheme);

    const article = document.querySelector("article.bd-article");
    if (!article) return;
    setWrappingClasses(article);
    article.querySelectorAll("figure img").forEach(addLightboxListeners);
    // The article resizes when math is typeset, a <details> element opens or the viewport changes.
    new ResizeObserver(() => updateScrollContainers(article)).observe(article);
    article.addEventListener("scroll", (event) => updateClippedClass(event.target), true);
  });
})();
