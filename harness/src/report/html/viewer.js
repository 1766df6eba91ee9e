// Draws each grid of cases from the JSON that cases.rs puts in the page, with filters, pages and traces.
// Text from the data only ever becomes a text node. The page's policy makes the browser refuse anything else.

// A browser takes seconds to lay out thousands of rows, so only one page of them is ever drawn.
const PAGE_SIZE = 100;
const PREVIEW_CHARS = 160;
const OUTCOME_STYLES = { pass: "good", fail: "bad", error: "warn" };

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children.filter(Boolean));
  return made;
}

const text = (tag, className, textContent) => element(tag, { className, textContent });
const button = (textContent, onclick) => element("button", { type: "button", textContent, onclick });
const badge = (outcome) => text("span", `tag ${OUTCOME_STYLES[outcome]}`, outcome);
const figure = (count) => count.toLocaleString("en");
const preview = (whole) => (whole.length > PREVIEW_CHARS ? `${whole.slice(0, PREVIEW_CHARS)}…` : whole);

function labelled(label, control) {
  control.ariaLabel = label;
  return element("label", {}, label, control);
}

// The first option is "any", and its choice is undefined. Each of `options` is its words and its choice.
class Menu {
  constructor(label, any, options) {
    this.any = any;
    this.select = element("select", {});
    this.node = labelled(label, this.select);
    this.offer(options);
  }

  offer(options) {
    this.options = options;
    this.select.replaceChildren(new Option(this.any));
    for (const [words] of options) this.select.append(new Option(words));
    this.node.hidden = options.length === 0;
  }

  get choice() {
    return this.options[this.select.selectedIndex - 1]?.[1];
  }
}

// An option for each value that `valuesOf` gives of any case, with the number of cases that have it.
function countedOptions(cases, valuesOf) {
  const counts = new Map();
  for (const item of cases) {
    for (const value of new Set(valuesOf(item))) if (value !== null) counts.set(value, (counts.get(value) ?? 0) + 1);
  }
  return [...counts.keys()].sort().map((value) => [`${value} (${figure(counts.get(value))})`, value]);
}

const varies = (item, field) => new Set(item.cells.filter(Boolean).map((cell) => cell[field])).size > 1;
const tagValues = (item, wanted) => item.tags.filter(([name]) => name === wanted).map(([, value]) => value);

// Whether the first column has the outcome `from`, and one of `cells` the outcome `to`.
const moved = (from, to) => (item, cells) =>
  item.cells[0]?.outcome === from && cells.some((cell) => cell.outcome === to);

const DIFFERENCES = [
  ["Outcomes differ", (item) => item.differs],
  ["Answers differ", (item) => varies(item, "answer")],
  ["Broken", moved("pass", "fail")],
  ["Fixed", moved("fail", "pass")],
];

function wordsOf(cell) {
  const checks = (cell.checks ?? []).map(([, words]) => words);
  return [cell.answer, cell.reason, cell.trace, checks, (cell.repeats ?? []).flatMap(wordsOf)].flat();
}

function holds(item, wanted) {
  item.words ??= [item.id, item.input, item.expect, item.tags.flat(), item.cells.filter(Boolean).flatMap(wordsOf)]
    .flat()
    .join("\n")
    .toLowerCase();
  return item.words.includes(wanted);
}

// Returns the controls, and a function that gives the cases that they now let through.
function filters({ columns, cases }, onChange) {
  const several = (options) => (options.length > 1 ? options : []);
  const search = element("input", { type: "search", placeholder: "in an id, input, answer or trace" });
  const outcomes = Object.keys(OUTCOME_STYLES).map((outcome) => [outcome, outcome]);
  const outcome = new Menu("Outcome", "Any", outcomes);
  const column = new Menu("Of variant", "Any", several(columns.map((name, at) => [name, at])));
  const differences = (columns.length > 1 ? DIFFERENCES : []).map(([words, test]) => {
    const count = cases.filter((item) => test(item, item.cells.filter(Boolean))).length;
    return [`${words} (${figure(count)})`, test];
  });
  const difference = new Menu("Show", "All cases", differences);
  const fields = ["Task", "Tier", "Split"].map((label) => {
    const field = label.toLowerCase();
    const options = countedOptions(cases, (item) => [item[field]]);
    const isShared = options.length === 1 && cases.every((item) => item[field] !== null);
    return [field, new Menu(label, "Any", isShared ? [] : options)];
  });
  const tagNames = countedOptions(cases, (item) => item.tags.map(([name]) => name));
  const tag = new Menu("Tag", "Any", tagNames);
  const tagValue = new Menu("With value", "Any", []);
  tag.select.oninput = () => tagValue.offer(countedOptions(cases, (item) => tagValues(item, tag.choice)));

  function matching() {
    const tests = [];
    const add = (choice, test) => choice !== undefined && tests.push((item) => test(item, choice));
    const at = column.choice;
    const cellsOf = (item) => (at === undefined ? item.cells : [item.cells[at]]).filter(Boolean);
    add(at, (item) => item.cells[at]);
    add(outcome.choice, (item, wanted) => cellsOf(item).some((cell) => cell.outcome === wanted));
    add(difference.choice, (item, test) => test(item, cellsOf(item)));
    for (const [field, menu] of fields) add(menu.choice, (item, wanted) => item[field] === wanted);
    add(tag.choice, (item, name) => tagValues(item, name).length > 0);
    add(tagValue.choice, (item, wanted) => tagValues(item, tag.choice).includes(wanted));
    add(search.value.trim().toLowerCase() || undefined, holds);
    return cases.filter((item) => tests.every((test) => test(item)));
  }

  const menus = [difference, outcome, column, ...fields.map(([, menu]) => menu), tag, tagValue];
  const controls = [labelled("Text", search), ...menus.map((menu) => menu.node)];
  return [element("div", { className: "filters", oninput: onChange }, ...controls), matching];
}

const part = (title, ...body) => element("div", {}, text("p", "eyebrow", title), ...body);
const factsOf = (cell) => cell.facts && text("div", "quiet small", cell.facts.join(" · "));

function trial(name, cell) {
  const checks = cell.checks?.map(([pass, words]) => element("p", {}, badge(pass ? "pass" : "fail"), " ", words));
  const steps = cell.trace.map((step) => text("pre", "step", step));
  return element(
    "div",
    { className: "card" },
    element("h3", {}, name, " ", badge(cell.outcome)),
    factsOf(cell),
    cell.reason && element("p", { className: "lines" }, text("strong", "", cell.reason)),
    part("Answer", cell.answer ? text("pre", "", cell.answer) : text("p", "quiet", "None.")),
    checks && part("Checks", ...checks),
    part("Trace", ...(steps.length > 0 ? steps : [text("p", "quiet", "None was kept.")])),
    ...(cell.repeats ?? []).map((repeat) => trial("Another repeat", repeat)),
  );
}

// Shows the case at `place` among `cases` in full, with each variant's trial side by side.
function showCase(dialog, columns, cases, place) {
  const item = cases[place];
  const step = (words, by) => {
    const made = button(words, () => {
      showCase(dialog, columns, cases, place + by);
      (dialog.querySelector(`[name=${words}]:enabled`) ?? dialog.querySelector("button:enabled")).focus();
    });
    return Object.assign(made, { name: words, disabled: !cases[place + by] });
  };
  const about = [item.task, item.tier, item.split, ...item.tags.map((pair) => pair.join(": "))];
  const trials = item.cells.map((cell, at) => cell && trial(columns[at], cell));
  const close = button("Close", () => dialog.close());
  dialog.replaceChildren(
    element("div", { className: "row bar" }, step("Previous", -1), step("Next", 1), close),
    text("h2", "", item.id),
    text("p", "quiet", about.filter(Boolean).join(" · ")),
    part("Input", text("pre", "", item.input)),
    item.expect && part("Expected", text("pre", "", item.expect)),
    element("div", { className: "sides" }, ...trials),
  );
  if (!dialog.open) dialog.showModal();
  dialog.scrollTop = 0;
}

function caseRow(item, open) {
  const heading = element(
    "th",
    { scope: "row" },
    element("button", { type: "button", className: "plain", textContent: preview(item.id) }),
    item.tier === "EASY" && text("span", "tag", item.tier),
    item.differs && text("span", "tag warn", "differs"),
    text("div", "", preview(item.input)),
    item.expect && text("div", "quiet small", `Expected: ${preview(item.expect)}`),
  );
  const result = (cell) => {
    const passed = cell.checks?.filter(([pass]) => pass).length;
    const checks = cell.checks && text("div", "quiet small", `${passed} of ${cell.checks.length} checks hold`);
    return element("td", {}, badge(cell.outcome), " ", preview(cell.answer || cell.reason || ""), checks, factsOf(cell));
  };
  const cells = item.cells.map((cell) => (cell ? result(cell) : text("td", "quiet", "not run")));
  // A drag that selects text ends in a click too.
  const onclick = (event) => (event.target.matches("button") || getSelection().isCollapsed) && open();
  return element("tr", { className: item.differs ? "apart" : "", onclick }, heading, ...cells);
}

function start(root) {
  const grid = JSON.parse(root.querySelector(".data").textContent);
  const { columns, cases } = grid;
  for (const item of cases) {
    item.differs = varies(item, "outcome");
    item.rank = item.differs ? 0 : item.cells.some((cell) => cell && cell.outcome !== "pass") ? 1 : 2;
  }
  cases.sort((one, other) => one.rank - other.rank);

  let [shown, page] = [cases, 1];
  const [controls, matching] = filters(grid, () => {
    shown = matching();
    turnTo(1);
  });
  const status = element("p", { role: "status" });
  const rows = element("tbody", {});
  const headings = ["Case", ...columns].map((name) => element("th", { scope: "col", textContent: name }));
  const table = element("table", {}, element("thead", {}, element("tr", {}, ...headings)), rows);
  const frame = element("div", { className: "scroll", tabIndex: 0 }, table);
  const dialog = element("dialog", { ariaLabel: "A case and its traces" });
  const [back, forward] = [button("Previous page", () => turnTo(page - 1)), button("Next page", () => turnTo(page + 1))];
  const number = element("input", { type: "number", min: 1, ariaLabel: "Page" });
  number.onchange = () => turnTo(Math.round(number.valueAsNumber) || page);
  const total = element("span", {});
  const pager = element("div", { className: "row pager" }, back, element("span", {}, number, total), forward);

  function turnTo(wanted) {
    const pages = Math.max(1, Math.ceil(shown.length / PAGE_SIZE));
    page = Math.min(Math.max(wanted, 1), pages);
    const first = (page - 1) * PAGE_SIZE;
    const row = (item, at) => caseRow(item, () => showCase(dialog, columns, shown, first + at));
    rows.replaceChildren(...shown.slice(first, first + PAGE_SIZE).map(row));
    frame.scrollTop = 0;
    const differing = figure(shown.filter((item) => item.differs).length);
    const apart = columns.length > 1 ? ` The outcomes differ on ${differing}.` : "";
    const advice = shown.length > 0 ? `${apart} Choose one to read its trace.` : " No case matches the filters.";
    status.textContent = `${figure(shown.length)} of ${figure(cases.length)} cases.${advice}`;
    Object.assign(number, { value: page, max: pages });
    total.textContent = ` of ${figure(pages)}`;
    [back.disabled, forward.disabled, pager.hidden] = [page === 1, page === pages, pages === 1];
  }

  root.replaceChildren(controls, status, frame, pager, dialog);
  turnTo(1);
}

document.querySelectorAll(".viewer").forEach(start);
