"use strict";
const data = JSON.parse(document.getElementById("data").textContent);
const { nodes, positions, colours, weightName } = data;
const MOST_LABELS = 60, MOST_IN_MATRIX = 1000, MOST_IN_LIST = 200, MOST_ARROWS = 100, WIDTHS = 6;
const CONFIG = { responsive: true, displaylogo: false, showSendToCloud: false, modeBarButtonsToRemove: ["select2d", "lasso2d"] };
const byId = (id) => document.getElementById(id);
const count = (n, noun) => `${n.toLocaleString("en")} ${noun}${n === 1 ? "" : "s"}`;
const short = (number) => String(Number(number.toPrecision(3)));
// plotly.js reads some tags and templates in its labels, and names must stay text.
const plain = (name) => name.replace(/[&<>%$]/g, (sign) => `&#${sign.charCodeAt(0)};`);
const clipped = (name) => plain(name.length > 24 ? `${name.slice(0, 23)}…` : name);
// One scale for all groups, so that their widths and colours can be compared.
const strongest = Math.max(...data.groups.map((each) => Math.abs(each.edges[0]?.[2] ?? 0))) || 1;
let group = data.groups[0];

function draw(id, traces, layout, config = {}) {
  const base = { margin: { l: 60, r: 20, t: 20, b: 45 }, showlegend: false, hovermode: "closest", font: { family: "system-ui, sans-serif" } };
  return Plotly.react(id, traces, { ...base, ...layout }, { ...CONFIG, ...config });
}

function fillTable(id, columns, rows) {
  const table = document.createElement("table");
  for (const [tag, cells] of [["th", columns], ...rows.map((row) => ["td", row])]) {
    table.insertRow().append(...cells.map((text) => Object.assign(document.createElement(tag), { textContent: text })));
  }
  byId(id).replaceChildren(...(rows.length ? [table] : []));
}

function foundNodes() {
  const query = byId("search").value.trim();
  if (!query) return null;
  const matching = (test) => nodes.flatMap((name, k) => (test(name) ? [k] : []));
  const tests = [(name) => name === query, (name) => name.toLowerCase() === query.toLowerCase(), (name) => name.toLowerCase().includes(query.toLowerCase())];
  return new Set(tests.map(matching).find((places) => places.length) ?? []);
}

function edgeTraces(edges, faint) {
  const traces = new Map(), crowded = group.edges.length > 500, thickest = crowded ? 2 : 6;
  for (const [head, tail, weight] of [...edges].reverse()) {
    const level = Math.ceil(WIDTHS * Math.sqrt(Math.abs(weight) / strongest)) / WIDTHS, key = level * Math.sign(weight);
    if (!traces.has(key)) {
      const line = { color: weight > 0 ? colours.positive : colours.negative, width: 0.4 + thickest * level ** 2 };
      traces.set(key, { mode: "lines", x: [], y: [], line, opacity: faint ? 0.05 : 0.11 + 0.8 * level ** (crowded ? 3 : 1), hoverinfo: "skip" });
    }
    traces.get(key).x.push(positions[head][0], positions[tail][0], null);
    traces.get(key).y.push(positions[head][1], positions[tail][1], null);
  }
  return [...traces.values()];
}

const percent = (chance) => (chance > 0.99 ? "over 99%" : `${Math.round(100 * chance)}%`);

function arrowTraces(arrows, size) {
  const largest = Math.abs(group.lagged.edges[0]?.[2] ?? 1);
  return arrows.map(([source, target, weight]) => {
    // An arrow bends to its right, clear of the edge and of any arrow back. Its head stands short of the node.
    const [[x0, y0], [x1, y1]] = [positions[source], positions[target]], steps = [0, 0.2, 0.4, 0.6, 0.8, 0.93, 1];
    const color = weight > 0 ? colours.positive : colours.negative, share = Math.abs(weight) / largest, bend = (t) => 0.5 * t * (1 - t);
    return {
      name: "arrow", mode: "lines+markers", hoverinfo: "skip", opacity: 0.35 + 0.55 * share,
      x: steps.map((t) => x0 + t * (x1 - x0) + bend(t) * (y1 - y0)), y: steps.map((t) => y0 + t * (y1 - y0) - bend(t) * (x1 - x0)),
      line: { color, width: 0.8 + 1.2 * share, dash: "dot", shape: "spline" },
      marker: { symbol: "arrow", angleref: "previous", standoff: size / 2, color, opacity: 1, line: { width: 0 }, size: steps.map((t) => (t === 1 ? 11 : 0)) },
    };
  });
}

function listLagged() {
  const { edges, count: all } = group.lagged;
  byId("lagged-section").hidden = byId("arrows-switch").hidden = !all;
  const drawn = all > MOST_ARROWS ? ` The graph shows the strongest ${MOST_ARROWS}, or those of the node that you pick.` : "";
  byId("lagged-hint").textContent = `${count(all, "lagged edge")} in all${edges.length < all ? `, of which these are the strongest ${edges.length}` : ""}.${drawn}`;
  fillTable("lagged", ["earlier", "later", "lag", "weight", "probability"], edges.map(([a, b, weight, lag, chance]) => [nodes[a], nodes[b], lag, short(weight), percent(chance)]));
}

function drawGraph() {
  const least = strongest * (byId("strength").value / 100) ** 2, found = foundNodes();
  const kept = group.edges.map((edge, k) => [...edge, k]).filter((edge) => Math.abs(edge[2]) >= least);
  const touches = ([head, tail]) => !found || found.has(head) || found.has(tail), lit = kept.filter(touches);
  const strongestLag = ([source, target], k, all) => all.findIndex((each) => each[0] === source && each[1] === target) === k;
  const arrows = byId("arrows").checked ? group.lagged.edges.filter(touches).filter(strongestLag).slice(0, MOST_ARROWS) : [];
  const near = found && new Set([...found, ...[...lit, ...arrows].flatMap((edge) => edge.slice(0, 2))]), degrees = nodes.map(() => 0);
  for (const [head, tail] of group.edges) degrees[head]++, degrees[tail]++;

  const axes = byId("graph").layout, inside = (axis, value) => !axis?.range || (axis.range[0] <= value && value <= axis.range[1]);
  const inView = nodes.map((_, k) => (near ? near.has(k) : true) && inside(axes?.xaxis, positions[k][0]) && inside(axes?.yaxis, positions[k][1]));
  const labelled = inView.filter(Boolean).length <= MOST_LABELS, size = Math.max(6, Math.min(22, 190 / Math.sqrt(nodes.length)));
  const dots = {
    name: "nodes", mode: "markers+text", x: positions.map((place) => place[0]), y: positions.map((place) => place[1]),
    text: nodes.map((name, k) => (labelled && inView[k] ? clipped(name) : "")), textposition: "top center",
    textfont: { size: 12, color: "#212529", shadow: "auto" }, hoverinfo: "text",
    hovertext: nodes.map((name, k) => `${plain(name)}<br>${count(degrees[k], "edge")}, which explain ${Math.round(100 * group.explained[k])}% of its variance`),
    marker: {
      size: nodes.map((_, k) => (found?.has(k) ? size + 7 : size)), line: { color: "white", width: 1 },
      opacity: nodes.map((_, k) => (!near || near.has(k) ? 1 : 0.2)),
      color: group.community.map((number, k) => (degrees[k] && colours.categories[number - 1]) || colours.other),
    },
  };
  const span = (k) => [Math.min(...dots[k]) - 0.08, Math.max(...dots[k]) + 0.08];
  const axis = (k) => axes?.[`${k}axis`] ?? { visible: false, range: span(k), ...(k === "y" && { scaleanchor: "x" }) };
  const layout = { xaxis: axis("x"), yaxis: axis("y"), dragmode: "pan", margin: { l: 0, r: 0, t: 0, b: 0 } };
  const traces = [...edgeTraces(kept.filter((edge) => !touches(edge)), true), ...edgeTraces(lit, false), ...arrowTraces(arrows, size), dots];

  byId("shown").value = `${kept.length.toLocaleString("en")} of ${count(group.edgeCount, "edge")}${least ? `, from ${short(least)} up` : ""}`;
  const subject = found?.size === 1 ? nodes[[...found][0]] : count(found?.size ?? 0, "node");
  byId("edges-title").textContent = !found ? "The strongest edges" : found.size ? `${count(lit.length, "edge")} of ${subject}` : "No node has that name";
  const stable = (k) => (group.stability ? [`${Math.round(100 * group.stability[k][0])}%`] : []);
  const probable = (k) => (group.probabilities ? [percent(group.probabilities[k])] : []);
  const rows = lit.slice(0, MOST_IN_LIST).map(([head, tail, weight, k]) => [nodes[head], nodes[tail], short(weight), ...probable(k), ...stable(k)]);
  fillTable("edges", ["node", "node", weightName, ...(group.probabilities ? ["probability"] : []), ...(group.stability ? ["stability"] : [])], rows);
  return draw("graph", traces, layout, { scrollZoom: true, doubleClick: "reset" });
}

function drawMatrix() {
  byId("matrix-section").hidden = !group.edges.length;
  if (!group.edges.length) return;
  const strengths = nodes.map(() => 0);
  for (const [head, tail, weight] of group.edges) strengths[head] += Math.abs(weight), strengths[tail] += Math.abs(weight);
  const order = [...nodes.keys()].sort((a, b) => strengths[b] - strengths[a]).slice(0, MOST_IN_MATRIX);
  // The first group's order serves all, so that switching shows what differs.
  order.sort((a, b) => data.groups[0].community[a] - data.groups[0].community[b] || a - b);
  const place = new Map(order.map((node, k) => [node, k])), z = order.map(() => new Array(order.length).fill(null));
  for (const [head, tail, weight] of group.edges) {
    if (place.has(head) && place.has(tail)) z[place.get(head)][place.get(tail)] = z[place.get(tail)][place.get(head)] = weight;
  }
  const limit = order.length > MOST_LABELS ? Math.abs(group.edges[Math.floor(group.edges.length / 10)]?.[2] ?? 1) : strongest;
  const names = order.map((k) => plain(nodes[k])), which = order.length < nodes.length ? `the ${order.length} best linked nodes` : "the nodes";
  byId("matrix-hint").textContent = `Each edge's ${weightName}, with ${which} in the order of their colours. matrix.csv holds the matrix itself.`;
  const side = Math.min(760, 200 + 30 * order.length);
  Object.assign(byId("matrix").style, { height: `${side}px`, maxWidth: `${side + 140}px` });
  const axis = { type: "category", showgrid: false, automargin: true, constrain: "domain", ticks: "", showline: true, mirror: true, linecolor: "#dee2e6", tickfont: { size: 11 } };
  const trace = {
    type: "heatmap", x: names, y: names, z, zmin: -limit, zmax: limit, hoverongaps: false, hovertemplate: "%{y} and %{x}: %{z}<extra></extra>",
    colorscale: [[0, colours.negative], [0.5, "#f8f9fa"], [1, colours.positive]], colorbar: { thickness: 12, outlinewidth: 0 },
  };
  return draw("matrix", [trace], { xaxis: axis, yaxis: { ...axis, scaleanchor: "x", autorange: "reversed" } });
}

function drawOutliers() {
  const { rows, outlierRows, outlierCells } = group, any = outlierRows.count || outlierCells.count;
  for (const [id, listed, noun] of [["outlier-rows", outlierRows, "whole row"], ["outlier-cells", outlierCells, "single cell"]]) {
    const first = listed.rows.length < listed.count ? `, of which these are the first ${listed.rows.length}` : "";
    byId(`${id}-title`).textContent = listed.count ? count(listed.count, noun) + first : "";
    fillTable(id, listed.columns, listed.rows);
  }
  byId("outliers-hint").textContent = any ? "These were set aside, so they do not shape the graph." : rows ? "No row or cell was set aside." : "This fit did not look for outliers.";
  byId("rows").hidden = !rows || rows.weights.every((weight) => weight === 1);
  if (byId("rows").hidden) return;
  const marker = { size: rows.flags.map((flag) => (flag ? 7 : 4)), color: rows.flags.map((flag) => (flag ? colours.negative : colours.positive)), line: { width: 0 } };
  const trace = { mode: "markers", x: rows.places, y: rows.weights, hovertext: rows.labels.map(plain), marker, hoverinfo: "x+y+text", cliponaxis: false };
  return draw("rows", [trace], { xaxis: { title: { text: rows.axis }, zeroline: false }, yaxis: { title: { text: "relative weight" }, rangemode: "tozero" } });
}

function drawSelection() {
  const { selection } = group;
  byId("selection-section").hidden = !selection;
  if (!selection) return;
  const tried = selection.candidates, chosen = (value) => value === selection.chosen, values = tried.map((each) => each[0]);
  byId("selection-hint").textContent = `The ${selection.setting} ${short(selection.chosen)}, in orange, was chosen by ${selection.criterion}.`;
  const trace = {
    mode: "lines+markers", x: values, y: tried.map((each) => each[1]), line: { color: colours.positive }, hoverinfo: "x+y+text",
    hovertext: tried.map((each) => count(each[2] ?? 0, "edge")),
    marker: { size: values.map((value) => (chosen(value) ? 13 : 6)), color: values.map((value) => (chosen(value) ? colours.negative : colours.positive)), opacity: 1 },
  };
  const xaxis = { title: { text: plain(selection.setting) }, type: selection.setting === "strength" ? "log" : "linear" };
  return draw("selection", [trace], { xaxis, yaxis: { title: { text: plain(selection.criterion) }, automargin: true } });
}

function drawStability() {
  const { stability, edges } = group;
  byId("stability-section").hidden = !stability;
  if (!stability) return;
  const trace = {
    mode: "markers", x: edges.map((edge) => Math.abs(edge[2])), y: stability.map((each) => each[0]), hoverinfo: "text",
    hovertext: edges.map(([head, tail], k) => `${plain(nodes[head])} and ${plain(nodes[tail])}<br>from ${short(stability[k][1])} to ${short(stability[k][2])}`),
    marker: { size: 7, opacity: 0.6, color: edges.map((edge) => (edge[2] > 0 ? colours.positive : colours.negative)) },
  };
  const yaxis = { title: { text: "share of resamples" }, range: [0, 1.05], tickformat: ".0%" };
  return draw("stability", [trace], { xaxis: { title: { text: `absolute ${weightName}` }, rangemode: "tozero" }, yaxis });
}

function showGroup() {
  group = data.groups[Math.max(byId("group").selectedIndex, 0)];
  const aside = [[group.outlierRows, "row"], [group.outlierCells, "cell"]].filter(([listed]) => listed.count).map(([listed, noun]) => count(listed.count, noun));
  byId("headline").textContent = [
    `${count(nodes.length, "node")} and ${count(group.edgeCount, "edge")}, from ${count(group.rowCount, "row")}${group.remark ? `; ${group.remark}` : ""}.`,
    group.adjusted ? `Adjusted for ${group.adjusted}.` : "",
    aside.length ? `Set aside as outliers: ${aside.join(" and ")}.` : "",
  ].join(" ");
  byId("notes").replaceChildren(...group.notes.map((note) => Object.assign(document.createElement("p"), { textContent: note })));
  fillTable("facts", [], group.facts);
  listLagged();
  return Promise.all([drawGraph(), drawMatrix(), drawOutliers(), drawSelection(), drawStability()]);
}

byId("group-switch").hidden = group.label === null;
byId("group").append(...data.groups.map((each) => new Option(each.label)));
byId("names").append(...nodes.map((name) => new Option(name, name)));
byId("group").addEventListener("change", showGroup);
byId("strength").addEventListener("input", drawGraph);
byId("arrows").addEventListener("change", drawGraph);
byId("search").addEventListener("input", drawGraph);
showGroup().then(() => {
  // Labels appear once few enough nodes are in view.
  byId("graph").on("plotly_relayout", drawGraph);
  byId("graph").on("plotly_click", ({ points }) => {
    const name = nodes[points[0].pointIndex];
    byId("search").value = byId("search").value === name ? "" : name;
    drawGraph();
  });
  document.body.dataset.ready = "yes";
});
