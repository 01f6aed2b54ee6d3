"use strict";
// Text is only ever set through textContent, so a trace cannot become markup.
const PAGE_SIZE = 12;
const FIELDS = ["benchmark", "problem", "model", "condition", "sample", "status", "grade", "chars", "chunk", "place"];
const FILTERS = ["benchmark", "problem", "model", "condition", "grade", "status"];
const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("index").textContent);
const attempts = data.rows.map((row) => Object.fromEntries(FIELDS.map((field, n) => [field, row[n]])));
const chosen = { left: null, right: null };
const selects = {};
let page = 0;

function add(parent, tag, text = "") {
  const element = parent.appendChild(document.createElement(tag));
  element.textContent = text;
  return element;
}

async function textsOf(attempt) {
  const bytes = Uint8Array.from(atob(byId("chunk-" + attempt.chunk).textContent), (char) => char.charCodeAt(0));
  const unpacked = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"));
  return (await new Response(unpacked).json())[attempt.place];
}

async function show(side, attempt) {
  chosen[side] = attempt;
  list();
  const texts = await textsOf(attempt);
  if (chosen[side] !== attempt) return;
  const pane = byId(side);
  const section = (heading, text) => (add(pane, "h4", heading), add(pane, "p", text));
  pane.replaceChildren();
  add(pane, "h3", `${attempt.model}, ${attempt.condition}, sample ${attempt.sample}: ${attempt.status}, ${attempt.grade}`);
  if (texts.private) return void section("Private", "The text of this benchmark is left out of the report.");
  if (texts.detail) section("Status", texts.detail);
  section("Problem " + attempt.problem, texts.statement);
  if (texts.gold) section("Key", texts.gold);
  const trace = section(texts.labeller ? "Trace, labelled by " + texts.labeller : "Trace", attempt.chars ? "" : "(none)");
  for (const [text, episode] of texts.runs) {
    const run = add(trace, "span", text);
    if (episode < 0) continue;
    run.className = "episode";
    run.dataset.name = data.episodes[episode][0];
    run.style.background = data.episodes[episode][1] + "55";
  }
  if (texts.summary) section("The provider's summary, which is not a trace", texts.summary);
  if (texts.reply) section("Reply", texts.reply);
}

function list() {
  const found = attempts.filter((one) => FILTERS.every((name) => !selects[name].value || selects[name].value === one[name]));
  const first = page * PAGE_SIZE;
  const shown = found.slice(first, first + PAGE_SIZE);
  const body = byId("attempts").tBodies[0];
  body.replaceChildren();
  for (const attempt of shown) {
    const row = add(body, "tr");
    const buttons = add(row, "td");
    for (const side of ["left", "right"]) {
      const button = add(buttons, "button", side);
      button.setAttribute("aria-pressed", chosen[side] === attempt);
      button.onclick = () => show(side, attempt);
    }
    for (const field of FIELDS.slice(0, 8)) add(row, "td", attempt[field]);
  }
  byId("count").textContent = found.length ? `${first + 1} to ${first + shown.length} of ${found.length}` : "No attempt matches.";
  byId("previous").disabled = page === 0;
  byId("next").disabled = first + PAGE_SIZE >= found.length;
}

for (const name of FILTERS) {
  const select = (selects[name] = add(add(byId("filters"), "label", name), "select"));
  select.name = name;
  select.add(new Option("all", ""));
  for (const value of new Set(attempts.map((attempt) => attempt[name]))) select.add(new Option(value, value));
  select.onchange = () => ((page = 0), list());
}
byId("previous").onclick = () => (page--, list());
byId("next").onclick = () => (page++, list());

const traced = attempts.filter((attempt) => attempt.chars);
show("left", traced[0] ?? attempts[0]);
show("right", traced.find((one) => one.model !== traced[0].model) ?? traced[1] ?? attempts.at(-1));
