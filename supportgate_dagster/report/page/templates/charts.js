// Draws the figures in the page's theme. A chart announces a click as a "point" event.

function resolveColour(variable) {
  const probe = document.body.appendChild(document.createElement("i"));
  probe.style.color = `var(${variable})`;
  const { color } = getComputedStyle(probe);
  probe.remove();
  return color;
}

/** Parses figures, turning the CSS variables in their colours into what they stand for now. */
function themed(json) {
  const known = {};
  const colour = (name) => (known[name] ??= resolveColour(name));
  return JSON.parse(json, (key, value) => {
    if (key === "colorscale") return value.map(([at, name]) => [at, colour(name)]);
    return key.endsWith("color") ? colour(value) : value;
  });
}

const AXIS = { automargin: true, fixedrange: true, zeroline: false, gridcolor: "--line", ticklabelstandoff: 6, title: { standoff: 8, font: { size: 12 } } };
const TEMPLATE = {
  font: { family: getComputedStyle(document.body).fontFamily, size: 12, color: "--muted" },
  paper_bgcolor: "--card",
  plot_bgcolor: "--card",
  margin: { l: 8, r: 18, t: 6, b: 28 },
  xaxis: AXIS,
  yaxis: AXIS,
  hovermode: "closest",
  dragmode: false, // or a chart would take every swipe that starts on it
  hoverlabel: { bgcolor: "--ink", bordercolor: "--ink", font: { color: "--card" } },
  legend: { orientation: "h", x: 0, y: 1, yanchor: "bottom", traceorder: "normal" },
};

// Plotly takes the end of a swipe for a click. The browser cancels the pointer once it starts to scroll.
let isSwipe = false;
document.addEventListener("pointerdown", () => (isSwipe = false), true);
document.addEventListener("pointercancel", () => (isSwipe = true), true);

async function drawCharts() {
  const figures = themed(document.getElementById("figures").textContent);
  const template = { layout: themed(JSON.stringify(TEMPLATE)) };
  for (const [place, element] of document.querySelectorAll(".plot").entries()) {
    const { data, layout } = figures[place];
    await Plotly.newPlot(element, data, { ...layout, template }, { displayModeBar: false, responsive: true });
    element.on("plotly_click", ({ points: [detail] }) => {
      if (!isSwipe) element.dispatchEvent(new CustomEvent("point", { detail, bubbles: true }));
    });
    await new Promise(setTimeout); // the page stays readable while the rest are drawn
  }
  document.body.dataset.drawn = "";
}

matchMedia("(prefers-color-scheme: dark)").addEventListener("change", drawCharts);
