// The sliders of the prior chapter. They render into <div class="sliders">, whose data attributes
// give the estimate and the initial values. The posterior is computed on a grid, and
// tests/browser/test_sliders.py compares it with the library's.
(() => {
  /** Return the numbers from `first` to `last` inclusive, at intervals of `step`. */
  function createRange(first, last, step) {
    const length = Math.round((last - first) / step) + 1;
    return Array.from({ length }, (_, index) => first + index * step);
  }

  const SLIDERS = [
    { name: "mean", label: "Prior mean (days)", values: createRange(4, 20, 0.5) },
    { name: "sd", label: "Prior SD (days)", values: createRange(0.25, 4, 0.25) },
    { name: "n", label: "Sample size, n", values: [5, 10, 15, 25, 40, 60, 100, 160, 250, 500, 1000] },
    { name: "c", label: "Variance constant, c", values: [0.25, 0.35, 0.5, 0.7, 1, 1.4, 2, 3, 4] },
  ];

  // The grid resolves the narrowest posterior that the sliders allow, and covers the widest.
  const GRID_STEP = 0.01;
  const THETA_GRID = createRange(GRID_STEP, 50, GRID_STEP);
  const AXIS_MAX = 30;
  const VISIBLE_POINT_COUNT = Math.round(AXIS_MAX / GRID_STEP);
  const PLOT_HEIGHT = 250;
  const MARGIN = { top: 8, right: 12, bottom: 44, left: 24 };

  const computeSum = (values) => values.reduce((total, value) => total + value, 0);

  /** Return the log density of Normal(`mean`, `sd`²) at `x`, up to an additive constant. */
  function computeNormalLogDensity(x, mean, sd) {
    return -0.5 * ((x - mean) / sd) ** 2 - Math.log(sd);
  }

  /**
   * Return exp(`logDensity`), scaled to integrate to 1 from 0 to AXIS_MAX.
   * The range is finite because the likelihood is not integrable over all θ.
   */
  function normalizeDensity(logDensity) {
    const maxLogDensity = Math.max(...logDensity);
    const density = logDensity.map((value) => Math.exp(value - maxLogDensity));
    const area = GRID_STEP * computeSum(density.slice(0, VISIBLE_POINT_COUNT));
    return density.map((value) => value / area);
  }

  /**
   * Return the prior, likelihood and posterior on THETA_GRID, for the model
   * θ ~ Normal(mean, sd²) and estimate | θ ~ Normal(θ, c θ² / n) of chapters/method.ipynb.
   */
  function computeDensities(estimate, { mean, sd, n, c }) {
    const logPrior = THETA_GRID.map((theta) => computeNormalLogDensity(theta, mean, sd));
    const logLikelihood = THETA_GRID.map((theta) =>
      computeNormalLogDensity(estimate, theta, theta * Math.sqrt(c / n)),
    );
    return {
      prior: normalizeDensity(logPrior),
      likelihood: normalizeDensity(logLikelihood),
      posterior: normalizeDensity(logPrior.map((value, index) => value + logLikelihood[index])),
    };
  }

  /** Return the `probability` quantile of `density`, interpolated within a cell of THETA_GRID. */
  function computeQuantile(density, probability) {
    let remainingMass = probability * computeSum(density);
    let index = 0;
    while (remainingMass > density[index]) {
      remainingMass -= density[index];
      index += 1;
    }
    return THETA_GRID[index] + GRID_STEP * (remainingMass / density[index] - 0.5);
  }

  /** Return SVG markup, `width` pixels wide, for `densities` with `lower` to `upper` shaded. */
  function renderPlot(width, densities, lower, upper) {
    const left = MARGIN.left;
    const right = width - MARGIN.right;
    const bottom = PLOT_HEIGHT - MARGIN.bottom;
    const maxDensity = Math.max(...Object.values(densities).map((values) => Math.max(...values)));
    const scaleX = (theta) => (left + ((right - left) * theta) / AXIS_MAX).toFixed(2);
    const scaleY = (density) => (bottom - ((bottom - MARGIN.top) * density) / maxDensity).toFixed(2);
    const formatPoints = (density, start, end) =>
      THETA_GRID.flatMap((theta, index) =>
        start <= theta && theta <= end ? `${scaleX(theta)},${scaleY(density[index])}` : [],
      ).join(" ");

    const intervalPoints = [
      `${scaleX(lower)},${bottom}`,
      formatPoints(densities.posterior, lower, upper),
      `${scaleX(upper)},${bottom}`,
    ];
    const polylines = Object.entries(densities).map(
      ([name, density]) => `<polyline class="${name}" points="${formatPoints(density, 0, AXIS_MAX)}"/>`,
    );
    const ticks = createRange(0, AXIS_MAX, 5).map(
      (theta) => `<path class="axis" d="M${scaleX(theta)},${bottom}v5"/>
        <text class="tick" x="${scaleX(theta)}" y="${bottom + 20}">${theta}</text>`,
    );
    return `<path class="axis" d="M${left},${MARGIN.top}V${bottom}H${right}"/>${ticks.join("")}
      <polygon class="interval" points="${intervalPoints.join(" ")}"/>${polylines.join("")}
      <text x="${(left + right) / 2}" y="${PLOT_HEIGHT - 5}">Mean stay, θ (days)</text>
      <text transform="translate(14,${bottom / 2}) rotate(-90)">Density</text>`;
  }

  /** Update the value labels, plot and status line of `widget` from its sliders. */
  function updateWidget(widget) {
    const parameters = {};
    for (const { name, values } of SLIDERS) {
      const input = widget.querySelector(`#slider-${name}`);
      parameters[name] = values[input.valueAsNumber];
      input.previousElementSibling.textContent = parameters[name];
      input.setAttribute("aria-valuetext", parameters[name]);
    }
    const densities = computeDensities(Number(widget.dataset.estimate), parameters);
    const lower = computeQuantile(densities.posterior, 0.025);
    const median = computeQuantile(densities.posterior, 0.5);
    const upper = computeQuantile(densities.posterior, 0.975);
    widget.querySelector("svg").innerHTML = renderPlot(widget.clientWidth, densities, lower, upper);
    const status = widget.querySelector("[role=status]");
    status.innerHTML = `<span>Posterior median ${median.toFixed(2)} days</span>
      <span>95% interval ${lower.toFixed(2)} to ${upper.toFixed(2)}</span>`;
  }

  /** Create the legend, plot and sliders inside the element `widget`. */
  function initializeWidget(widget) {
    const controls = SLIDERS.map(
      ({ name, label, values }) => `<div>
        <label for="slider-${name}">${label}</label><span aria-hidden="true"></span>
        <input type="range" id="slider-${name}" max="${values.length - 1}"
          value="${values.indexOf(Number(widget.dataset[name]))}" autocomplete="off">
      </div>`,
    );
    widget.innerHTML = `
      <div class="sliders-legend" aria-hidden="true">
        <span class="prior">Prior</span><span class="likelihood">Likelihood</span>
        <span class="posterior">Posterior</span>
      </div>
      <svg height="${PLOT_HEIGHT}" role="img"
        aria-label="The prior, likelihood and posterior, with the 95% interval shaded"></svg>
      <p role="status"></p>
      <div class="sliders-controls">${controls.join("")}</div>`;
    updateWidget(widget);
    widget.addEventListener("input", () => updateWidget(widget));
    new ResizeObserver(() => updateWidget(widget)).observe(widget);
  }

  document.addEventListener("DOMContentLoaded", () => {
    document.querySelectorAll(".sliders").forEach(initializeWidget);
  });
})();
