// Draws the charts and image viewers in a page. Each waits until it comes near the screen.

const UNDRAWN = "[data-figure]:not([data-drawn]), [data-viewer]:not([data-drawn])";
const PLOT_OPTIONS = { displayModeBar: false, showTips: false };

function drawChart(element) {
  const { data, layout } = JSON.parse(element.dataset.figure);
  const { color, fontFamily } = getComputedStyle(element);
  const axis = {
    automargin: true,
    fixedrange: true,
    gridcolor: "#8883",
    ticklabelstandoff: 6,
    zeroline: false,
    zerolinecolor: color,
  };
  return Plotly.newPlot(
    element,
    data,
    {
      ...layout,
      xaxis: { ...axis, ...layout.xaxis },
      yaxis: { ...axis, ...layout.yaxis },
      font: { color, family: fontFamily, size: 13 },
      margin: { l: 8, r: 20, t: 8, b: 8 },
      paper_bgcolor: "transparent",
      plot_bgcolor: "transparent",
      showlegend: false,
    },
    PLOT_OPTIONS,
  ).then(followSize);
}

// Also frees the plot once it has left the page.
function followSize(plot) {
  let width = plot.clientWidth;
  const observer = new ResizeObserver(() => {
    if (!plot.isConnected) {
      observer.disconnect();
      Plotly.purge(plot);
    } else if (plot.clientWidth && plot.clientWidth !== width) {
      width = plot.clientWidth;
      Plotly.Plots.resize(plot);
    }
  });
  observer.observe(plot);
}

// `plotly` resolves once Plotly is loaded; `memory` keeps the state of a viewer (see viewer.js).
function drawWithin(root, plotly = async () => {}, memory = { read: () => ({}), write() {} }) {
  for (const element of root.querySelectorAll(UNDRAWN)) {
    element.dataset.drawn = "no";
    const observer = new IntersectionObserver(
      async (entries) => {
        if (!entries.some((entry) => entry.isIntersecting)) return;
        observer.disconnect();
        await plotly();
        if (!element.isConnected) return;
        await (element.dataset.viewer ? new Viewer(element, memory).draw() : drawChart(element));
        element.dataset.drawn = "yes";
      },
      { rootMargin: "100%" },
    );
    observer.observe(element);
  }
}
