// The view of one image, as viewer.py lays it out. Plotly draws, zooms and pans.
// Its state is `box` (the chosen id), `hide` (layers, with commas) and `zoom` (left,top,right,bottom).

const CONTEXT_PIXELS = 60; // The least that is shown around a chosen box.
const BOXES_IN_TIP = 2;

class Viewer {
  constructor(element, memory) {
    const { size, panes } = JSON.parse(element.dataset.viewer);
    this.element = element;
    this.memory = memory;
    this.size = size;
    this.switches = [...element.querySelectorAll(".key input")];
    this.panes = [...element.querySelectorAll(".pane")].map((node, place) => ({
      node,
      plot: node.querySelector(".plot"),
      shapes: panes[place],
    }));
    element.viewer = this;
  }

  // Takes up the state that is in memory. A box without a zoom is zoomed to.
  restore() {
    const state = this.memory.read();
    const zoom = state.zoom?.split(",").map(Number);
    this.chosen = state.box;
    this.hidden = new Set(state.hide?.split(","));
    this.zoom = zoom?.length === 4 && zoom.every(Number.isFinite) ? zoom : this.around(this.chosen);
    for (const input of this.switches) input.checked = !this.hidden.has(input.value);
    this.showChosen();
    return this.redraw();
  }

  async draw() {
    for (const input of this.switches) {
      input.onchange = () => {
        input.checked ? this.hidden.delete(input.value) : this.hidden.add(input.value);
        this.update();
      };
    }
    for (const button of this.element.querySelectorAll(".zoom button")) {
      button.onclick = () => this.zoomBy({ in: 0.5, out: 2 }[button.value]);
    }
    await this.restore();
    for (const pane of this.panes) {
      followSize(pane.plot);
      this.listen(pane);
    }
  }

  listen(pane) {
    const { node, plot } = pane;
    plot.on("plotly_relayout", (change) => {
      if (change.autosize) return void this.redraw();
      this.zoom = visibleRange(plot);
      this.update();
    });
    // While a button is down Plotly covers the page, so the release is not seen on the plot itself.
    plot.onpointerdown = (pressed) => {
      node.querySelector(".tip").hidden = true;
      const release = (event) => {
        const moved = Math.hypot(event.clientX - pressed.clientX, event.clientY - pressed.clientY);
        if (moved < 4) this.choose(this.shapesAt(pane, event)[0]?.id);
      };
      document.addEventListener("pointerup", release, { once: true });
    };
    plot.on("plotly_doubleclick", () => this.zoomBy());
    // Drawing during a drag would undo it.
    plot.onpointermove = (event) => event.buttons || this.point(pane, this.shapesAt(pane, event), event);
    plot.onpointerleave = (event) => event.buttons || this.point(pane, []);
    for (const row of node.querySelectorAll("[data-box]")) {
      const shape = pane.shapes.find((each) => each.id === row.dataset.box);
      row.onpointerenter = () => this.point(pane, [shape]);
      row.onpointerleave = () => this.point(pane, []);
      row.onclick = () => {
        this.zoom = this.around(shape.id);
        this.choose(shape.id);
        plot.scrollIntoView({ block: "nearest" });
      };
      row.onkeydown = (event) => event.key === "Enter" && row.click();
    }
  }

  choose(id) {
    this.chosen = id;
    this.showChosen();
    this.update();
  }

  // Without a factor, to the whole image.
  zoomBy(factor) {
    const [left, top, right, bottom] = visibleRange(this.panes[0].plot);
    const [x, y] = [((right - left) * (factor - 1)) / 2, ((bottom - top) * (factor - 1)) / 2];
    this.zoom = factor ? [left - x, top - y, right + x, bottom + y] : undefined;
    this.update();
  }

  update() {
    this.redraw();
    const zoom = (this.zoom ?? (this.chosen && [0, 0, ...this.size]))?.map(Math.round).join();
    this.memory.write({ box: this.chosen, hide: [...this.hidden].join(), zoom });
  }

  redraw() {
    const options = { ...PLOT_OPTIONS, scrollZoom: true, doubleClick: false };
    const drawn = this.panes.map((pane) => Plotly.react(pane.plot, this.traces(pane), this.layout(pane), options));
    return Promise.all(drawn);
  }

  layout({ plot }) {
    const [width, height] = this.size;
    const [left, top, right, bottom] = this.zoom ?? [0, 0, width, height];
    // The range is widened to the plot's own shape, so that pixels stay square.
    const scale = Math.max((right - left) / plot.clientWidth, (bottom - top) / plot.clientHeight);
    const [x, y] = [(left + right) / 2, (top + bottom) / 2];
    const [across, down] = [(scale * plot.clientWidth) / 2, (scale * plot.clientHeight) / 2];
    const source = this.element.querySelector("img").src;
    return {
      images: [{ source, xref: "x", yref: "y", x: 0, y: 0, sizex: width, sizey: height, layer: "below" }],
      xaxis: { visible: false, range: [x - across, x + across] },
      yaxis: { visible: false, range: [y + down, y - down] },
      margin: { l: 0, r: 0, t: 0, b: 0 },
      paper_bgcolor: "transparent",
      plot_bgcolor: "transparent",
      dragmode: "pan",
      hovermode: false,
      showlegend: false,
    };
  }

  shown(pane) {
    return pane.shapes.filter((shape) => !this.hidden.has(shape.layer) && !this.hidden.has(shape.group));
  }

  // One trace for all outlines that look alike, over a dark rim that keeps them visible on any ground.
  traces(pane) {
    const shown = this.shown(pane);
    const marked = new Set(pane.shapes.filter(({ id }) => id === this.chosen || id === this.pointed));
    const partners = new Set([...marked].map((shape) => shape.partner));
    const halo = pane.shapes.filter((shape) => marked.has(shape) || partners.has(shape.id));
    const alike = Map.groupBy(new Set([...shown, ...halo]), (shape) => shape.colour + shape.dashed);
    return [
      outlines(halo, { color: "#ffffffcc", width: 5 }),
      outlines([...shown, ...halo], { color: "#00000080", width: 2.5 }),
      ...[...alike.values()].map((shapes) =>
        outlines(shapes, { color: shapes[0].colour, width: 1.5, dash: shapes[0].dashed ? "5px,3px" : "solid" }),
      ),
    ];
  }

  // The smallest first.
  shapesAt(pane, event) {
    const frame = pane.plot.getBoundingClientRect();
    const [left, top, right, bottom] = visibleRange(pane.plot);
    const x = left + ((event.clientX - frame.left) / frame.width) * (right - left);
    const y = top + ((event.clientY - frame.top) / frame.height) * (bottom - top);
    this.canvas ??= document.createElement("canvas").getContext("2d");
    const holds = (shape) => this.canvas.isPointInPath((shape.path ??= new Path2D(`M${shape.points}Z`)), x, y);
    return this.shown(pane).filter(holds).sort((a, b) => boundingArea(a) - boundingArea(b));
  }

  // With the pointer's `event`, the details also float beside it.
  point(pane, shapes, event) {
    const tip = pane.node.querySelector(".tip");
    tip.hidden = !event || !shapes.length;
    if (!tip.hidden) {
      const frame = pane.plot.getBoundingClientRect();
      tip.replaceChildren(...shapes.slice(0, BOXES_IN_TIP).map(detailsOf));
      tip.style.left = `${Math.max(0, Math.min(event.clientX - frame.left, frame.width - tip.offsetWidth))}px`;
      tip.style.top = `${event.clientY - frame.top + 24}px`;
    }
    if (shapes[0]?.id === this.pointed) return;
    this.pointed = shapes[0]?.id;
    this.markRows("pointed", this.pointed);
    this.redraw();
  }

  showChosen() {
    for (const { node, shapes } of this.panes) {
      node.querySelector(".chosen").replaceChildren(...shapes.filter(({ id }) => id === this.chosen).map(detailsOf));
    }
    for (const row of this.markRows("marked", this.chosen)) {
      const list = row.closest(".boxes");
      const offset = row.getBoundingClientRect().top - list.getBoundingClientRect().top;
      if (offset < 0 || offset > list.clientHeight - row.clientHeight) list.scrollTop += offset - list.clientHeight / 2;
    }
  }

  markRows(name, id) {
    const rows = [...this.element.querySelectorAll("[data-box]")];
    return rows.filter((row) => row.classList.toggle(name, row.dataset.box === id));
  }

  around(id) {
    const shape = this.panes.flatMap((pane) => pane.shapes).find((each) => each.id === id);
    if (!shape) return undefined;
    const [left, top, right, bottom] = boundsOf(shape);
    const room = Math.max(CONTEXT_PIXELS, Math.min(right - left, bottom - top));
    return [left - room, top - room, right + room, bottom + room];
  }
}

function outlines(shapes, line) {
  const points = shapes.flatMap((shape) => [...shape.points, shape.points[0], [null, null]]);
  return { x: points.map(([x]) => x), y: points.map(([, y]) => y), mode: "lines", line };
}

function visibleRange({ layout: { xaxis, yaxis } }) {
  return [xaxis.range[0], yaxis.range[1], xaxis.range[1], yaxis.range[0]];
}

function boundsOf({ points }) {
  const [xs, ys] = [points.map(([x]) => x), points.map(([, y]) => y)];
  return [Math.min(...xs), Math.min(...ys), Math.max(...xs), Math.max(...ys)];
}

function boundingArea(shape) {
  const [left, top, right, bottom] = boundsOf(shape);
  return (right - left) * (bottom - top);
}

function detailsOf(shape) {
  const block = document.createElement("div");
  block.style.borderColor = shape.colour;
  for (const line of shape.details) block.appendChild(document.createElement("div")).textContent = line;
  return block;
}
