// Follows links without a reload, and draws charts as Streamlit adds them to the page.

// Streamlit reruns the page for a change of history, and then mends the URL in place.
function go(url, method = "pushState") {
  history[method]({}, "", url);
  dispatchEvent(new PopStateEvent("popstate", { state: { method } }));
}

// Streamlit leaves a viewer alone while its picture stays the same.
addEventListener("popstate", (event) => {
  if (event.state?.method === "replaceState") return;
  for (const element of document.querySelectorAll(".viewer[data-drawn=yes]")) element.viewer.restore();
});

document.addEventListener("click", (event) => {
  const link = event.target.closest(".stHtml a[href^='/']:not([download])");
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  go(link.href);
  if (!link.rel) document.querySelector(".stMain").scrollTo(0, 0);
});

document.addEventListener("keydown", (event) => {
  const direction = { ArrowLeft: "prev", ArrowRight: "next" }[event.key];
  const typing = event.target.matches("input:not([type=checkbox]), textarea");
  if (direction && !typing && !event.altKey && !event.metaKey) document.querySelector(`a[rel=${direction}]`)?.click();
});

const urlMemory = {
  read: () => Object.fromEntries(new URLSearchParams(location.search)),
  write(state) {
    const url = new URL(location);
    for (const [name, value] of Object.entries(state)) {
      value ? url.searchParams.set(name, value) : url.searchParams.delete(name);
    }
    if (url.href !== location.href) go(url, "replaceState");
  },
};

// Plotly is large, so a page without charts does not wait for it.
let plotlyLoaded;
function loadPlotly() {
  plotlyLoaded ??= new Promise((resolve) => {
    document.head.append(Object.assign(document.createElement("script"), { src: "/assets/plotly.js", onload: resolve }));
  });
  return plotlyLoaded;
}

// An upload's page leads to its rank once the record is saved.
function refresh() {
  drawWithin(document.body, loadPlotly, urlMemory);
  const arrival = document.querySelector("a.follow:not([data-followed])");
  if (arrival) {
    arrival.dataset.followed = "yes";
    arrival.click();
  }
}

new MutationObserver(refresh).observe(document.body, { childList: true, subtree: true });
refresh();
