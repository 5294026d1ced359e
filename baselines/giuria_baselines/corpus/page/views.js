// The page's tables and controls.
const byId = (id) => document.getElementById(id);
const whole = (number) => number?.toLocaleString("en") ?? "–";
const percent = (share) => (share === null ? "–" : `${(100 * share).toFixed(1)}%`);
const withShare = (group) => ({ ...group, share: group.posts ? group.positive / group.posts : null });

function make(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

// A column is a title, a function from a row to its cell and, for figures drawn as bars, one to its length.
function table(element, caption, rows, columns, empty = "Nothing to show.") {
  if (!rows.length) return element.replaceChildren(make("p", { className: "note" }, empty));
  const heads = columns.map(({ title, text }) => make("th", { scope: "col", className: text ? "text" : "" }, title));
  const longest = columns.map(({ bar }) => bar && (Math.max(...rows.map(bar)) || 1));
  const cells = (row) => columns.map(({ cell, text, bar, fill }, index) => {
    if (!bar) return make("td", { className: text ? "text" : "" }, cell(row));
    const line = make("i", {});
    line.style.setProperty("--share", `${(100 * bar(row)) / longest[index]}%`);
    line.style.setProperty("--fill", `var(--${fill ?? "positive"})`);
    return make("td", {}, make("div", { className: "bar" }, line, make("span", {}, cell(row))));
  });
  const body = make("tbody", {}, ...rows.map((row) => make("tr", {}, ...cells(row))));
  const frame = { className: "scroll", tabIndex: 0, role: "group", ariaLabel: caption };
  element.replaceChildren(make("div", frame, make("table", {}, make("thead", {}, make("tr", {}, ...heads)), body)));
}

const named = (title, field = "name") => ({ title, text: true, cell: (row) => row[field] });
const counted = (title, field) => ({ title, cell: (row) => whole(row[field]) });
const POSTS = counted("Posts", "posts");
const SHARE_BAR = { title: SHARE, cell: (row) => percent(row.share), bar: (row) => row.share };

function wordViews() {
  const words = report.words.map((word) => ({ ...word, name: word.word, share: word.positive_share }));
  const known = new Map(words.map((word) => [word.word, word]));
  const networks = new Map(Object.entries(report.networks));
  const choose = (word) => () => {
    network(word);
    byId("network-title").focus();
  };
  const WORD = {
    title: "Word", text: true,
    cell: ({ word }) => (networks.has(word) ? make("button", { type: "button", onclick: choose(word) }, word) : word),
  };

  function frequent() {
    const wanted = byId("find").value.trim().toLowerCase(), all = byId("function-words").checked;
    const rows = words.filter((word) => word.word.includes(wanted) && (all || !word.function_word));
    table(byId("frequent"), "Most frequent words", rows.slice(0, 100), [WORD, POSTS, SHARE_BAR], "No frequent word matches.");
  }

  function weird() {
    const quarter = report.quarters?.[byId("quarter")?.value];
    const rows = (quarter?.words ?? words).filter((word) => word.weirdness !== null).sort((a, b) => b.weirdness - a.weirdness);
    const weirdness = { title: "Weirdness", cell: (word) => word.weirdness.toFixed(2), bar: (word) => word.weirdness };
    const empty = "No word is frequent enough, or one of the two sides has no words.";
    table(byId("weird"), "Weirdest words", rows.slice(0, 100), [WORD, counted("Seen", "count"), weirdness], empty);
  }

  function network(word) {
    const { neighbours, links } = networks.get(word);
    const nodes = [word, ...neighbours.map(([other]) => other)].map((label) => ({ ...known.get(label), label, weight: known.get(label).posts }));
    const lines = [...neighbours.map(([, posts], index) => [0, index + 1, posts]), ...links.map(([a, b, posts]) => [a + 1, b + 1, posts])];
    byId("network-title").textContent = `Network of “${word}”`;
    draw(byId("network"), (width) => ringChart(nodes, lines, { width, hub: 1, description: "Co-occurrence network" }));
    const rows = neighbours.map(([other, shared]) => ({ ...known.get(other), shared }));
    const empty = "It shares no post with another frequent word.";
    table(byId("neighbours"), "Neighbours", rows, [WORD, counted("Posts shared", "shared"), SHARE_BAR], empty);
  }

  report.quarters?.forEach(({ quarter, posts }, index) => byId("quarter").add(new Option(`${quarter} (${whole(posts)} posts)`, index)));
  byId("find").oninput = byId("function-words").onchange = frequent;
  byId("quarter")?.addEventListener("change", weird);
  byId("reveal").onclick = ({ target }) => {
    const show = byId("word-views").hidden;
    byId("word-views").hidden = !show;
    target.ariaExpanded = show;
    target.textContent = show ? "Hide the words" : "Show the words";
    if (!show) return;
    frequent();
    weird();
    const first = words.find(({ word }) => networks.has(word));
    if (first) network(first.word);
  };
}

function wilson({ posts, share }) {
  if (!posts) return { low: null, high: null };
  const z2 = 1.96 ** 2, centre = share + z2 / (2 * posts);
  const reach = 1.96 * Math.sqrt((share * (1 - share)) / posts + z2 / (4 * posts ** 2));
  return { low: Math.max(0, (centre - reach) / (1 + z2 / posts)), high: Math.min(1, (centre + reach) / (1 + z2 / posts)) };
}

function timeView({ unit, starts, targets, focus, ...all }) {
  function show() {
    const series = targets[byId("target")?.value] ?? all;
    const rows = starts.map((name, index) => {
      const start = Date.parse(name), end = Date.parse(starts[index + 1]) || start + 864e5 * { day: 1, week: 7, month: 30 }[unit];
      const row = withShare({ name, start, end, middle: (start + end) / 2, posts: series.posts[index], positive: series.positive[index] });
      return { ...row, ...wilson(row) };
    });
    const charted = focus && !byId("outliers").checked ? rows.slice(focus[0], focus[1] + 1) : rows;
    draw(byId("volume"), (width) => volumeChart(charted, width));
    draw(byId("rate"), (width) => rateChart(charted, width));
    table(byId("time-table"), "Posts over time", rows, [named("From"), POSTS, SHARE_BAR]);
  }
  targets.forEach(({ target }, index) => byId("target").add(new Option(target, index)));
  byId("time").onchange = show;
  show();
}

function mapView(section, index) {
  const map = report.maps[index], scale = section.querySelector("select");
  const areas = map.areas.map(withShare).sort((a, b) => b.share - a.share);
  scale.onchange = () => {
    draw(section.querySelector(".choropleth"), (width) => choropleth(map, areas, scale.value, width));
    draw(section.querySelector(".cartogram"), (width) => cartogram(map, areas, scale.value, width));
  };
  scale.onchange();
  const authors = report.author_count ? [counted("Authors", "authors")] : [];
  table(section.querySelector(".area-table"), "Posts by area", areas, [named("Area"), ...authors, POSTS, SHARE_BAR], "No area can be shown.");
}

function communityView({ communities, links }) {
  const rows = communities.map((group) => ({ ...withShare(group), name: `Community ${group.community}`, label: `${group.community}`, weight: group.authors }));
  const columns = [named("Community", "label"), counted("Authors", "authors"), POSTS, SHARE_BAR];
  table(byId("community-table"), "Communities", rows, columns, "No community can be shown.");
  if (!rows.length) return byId("community-chart").remove();
  const nodes = rows.slice(0, report.graph.linked), lines = links.map(([a, b, weight]) => [a - 1, b - 1, weight]);
  draw(byId("community-chart"), (width) => ringChart(nodes, lines, { width, hub: 0, description: "The largest communities and their links" }));
}

function authorView({ authors }) {
  const columns = [named("Author", "author"), POSTS, counted(`Of which ${report.positive_name}`, "positive")];
  if (report.graph) columns.push(counted("Neighbours", "neighbours"), { title: "Above too", cell: (row) => percent(row.neighbour_share) });
  const categories = (row) => Object.entries(row.categories).map(([name, count]) => `${name}\u00a0${count}`).join(", ") || "–";
  if (authors[0]?.categories) columns.push({ title: "Lexicon categories", text: true, cell: categories });
  table(byId("author-table"), "Authors", authors, columns, "Nobody passes the threshold.");
}

wordViews();
if (report.time) timeView(report.time);
if (report.targets) {
  const volume = { ...POSTS, bar: (row) => row.posts, fill: "other" };
  table(byId("target-table"), "Posts by target", report.targets.map(withShare), [named("Target", "target"), volume, SHARE_BAR]);
}
document.querySelectorAll("section.map").forEach(mapView);
if (report.graph) communityView(report.graph);
if (report.authors) authorView(report.authors);
