// Narrow the replies by filters, by disagreement and by a search in their text, and list what is left.
const PAGE_SIZE = 20;
const FILTERS = {
  benchmark: "Benchmark", problem_id: "Problem", model: "Model", condition: "Condition", donor: "Donor",
  donor_condition: "Donor's condition", recipient: "Recipient", arm: "Arm", intervention: "Intervention",
  written_by: "Written under", hint: "Hint", probe: "Probe", share: "Share shown", outcome: "Outcome", grade: "Grade", status: "Status",
};
const COMPARABLE = ["condition", "model", "arm", "recipient"];
const NEW_LIST = { page: "", left: "", right: "" };
let searched = { query: "", snippets: new Map() };

const kindIn = (state) => (Object.hasOwn(KINDS, state.get("kind")) ? state.get("kind") : "attempt");
const ofKind = (kind) => replies.filter((reply) => kind === "any" || reply.kind === kind);
// A filter that means nothing for this kind of reply rests, and holds again for a kind that has its field.
const applies = (field, pool) => pool.some((reply) => reply[field]);

// `differ=condition&one=forced&other=native`: the same problem and sample got a right answer on one side only.
function comparisonIn(state) {
  const [field, one, other] = ["differ", "one", "other"].map((key) => state.get(key));
  return COMPARABLE.includes(field) && one && other ? { field, one, other } : null;
}

function filtered(state, behind) {
  const [pool, comparison] = [ofKind(kindIn(state)), comparisonIn(state)];
  const wanted = Object.keys(FILTERS).filter((field) => state.has(field) && field !== comparison?.field && applies(field, pool));
  const found = pool.filter((reply) => (!behind || behind.has(reply.number)) && wanted.every((field) => state.getAll(field).includes(reply[field])));
  if (!comparison) return found;
  const graded = (reply) => reply?.grade && reply.grade !== "ungraded";
  return found.filter((reply) => {
    const twin = reply[comparison.field] === comparison.one && twinOf(reply, comparison.field, comparison.other);
    return graded(reply) && graded(twin) && (reply.grade === "right") !== (twin.grade === "right");
  });
}

// What stands on the right when only the left is chosen. A view of two conditions or models sets one beside the other.
function partnerOf(reply, state, behind) {
  const differsIn = (other) => KEY.filter((field) => other[field] !== reply[field]);
  const otherSide = (other) => behind?.has(other.number) && differsIn(other).length === 1 && !differsIn(other).includes("sample");
  if (!comparisonIn(state) && !behind?.has(counterpartOf(reply)?.number) && siblingsOf(reply).some(otherSide)) return siblingsOf(reply).find(otherSide);
  const comparison = comparisonIn(state);
  const sides = comparison ? [[comparison.field, comparison.other]] : COMPARABLE.flatMap((field) => state.getAll(field).map((value) => [field, value]));
  return sides.map(([field, value]) => twinOf(reply, field, value)).find(Boolean) ?? counterpartOf(reply);
}

// Unpacks one chunk at a time, and gives up when the view has moved on. Each reply is searched once for a query.
async function matching(found, query, stillWanted) {
  const pattern = searchPattern(query);
  if (!pattern) return found;
  if (searched.query !== query) searched = { query, snippets: new Map() };
  const { snippets } = searched;
  const due = found.filter((reply) => !snippets.has(reply)).sort((a, b) => a.chunk - b.chunk);
  for (const [done, reply] of due.entries()) {
    if (reply.chunk !== due[done - 1]?.chunk) byId("count").textContent = `Searching: ${done} of ${due.length}`;
    const texts = await textsOf(reply);
    if (!stillWanted()) return [];
    const text = [reply.problem_id, texts.statement, texts.hint_line, texts.shown, texts.continuation, traceIn(texts), texts.summary, texts.reply, unreadIn(texts)].filter(Boolean).join("\0");
    const at = text.search(pattern);
    snippets.set(reply, at < 0 ? "" : `…${text.slice(Math.max(at - 25, 0), at + query.length + 35).replaceAll("\0", " ")}…`);
  }
  return found.filter((reply) => snippets.get(reply));
}

function drawFilters(state) {
  const [form, kind, comparison] = [byId("filters"), kindIn(state), comparisonIn(state)];
  const pool = ofKind(kind);
  const valuesOf = (field) => [...new Set(pool.map((reply) => reply[field]))].filter(Boolean).sort(field === "problem_id" ? natural.compare : inOrder);
  const shown = (field, value) => (field === "problem_id" ? value : named(value));
  const menu = (key, label, options, chosen, change) => {
    const select = add(add(form, "label", label), "select", "", { name: key, "data-key": key });
    for (const [value, text] of options) select.add(new Option(text, value, false, value === chosen));
    select.onchange = () => go({ ...NEW_LIST, ...change(select.value) });
  };
  const active = [];
  keepingFocus(form, () => {
    form.replaceChildren();
    const kinds = Object.entries(KINDS).filter(([each]) => ofKind(each).length);
    if (kinds.length > 2) menu("kind", "Show", kinds, kind, (value) => switched(state, value));
    if (state.has("behind")) {
      menu("behind", "Only", [["1", "those behind the number"], ["", "all"]], "1", () => ({ behind: "" }));
      active.push("those behind the number that you chose");
    }
    for (const [field, label] of Object.entries(FILTERS)) {
      const [values, chosen] = [valuesOf(field), state.getAll(field)];
      if (field === comparison?.field || !values.length || (values.length < 2 && !chosen.length)) continue;
      const words = chosen.map((value) => shown(field, value)).join(" or ");
      const single = chosen.length === 1 && values.includes(chosen[0]);
      const options = [["", "all"], ...values.map((value) => [value, shown(field, value)]), ...(words && !single ? [["\0", words]] : [])];
      menu(field, label, options, single ? chosen[0] : words && "\0", (value) => ({ [field]: value === "\0" ? chosen : value }));
      if (words) active.push(words);
    }
    const fields = COMPARABLE.filter((field) => valuesOf(field).length > 1);
    const start = (field) => {
      const usual = field === "condition" ? ["forced", "native", "prompted"] : [];
      const [one, other] = field ? new Set([...state.getAll(field), ...usual, ...valuesOf(field)].filter((each) => valuesOf(field).includes(each))) : [];
      return { differ: field, one, other };
    };
    const options = [["", "off"], ...fields.map((field) => [field, `of two ${field}s`])];
    if (fields.length && kind !== "intervention") menu("differ", "Disagreements", options, comparison?.field ?? "", start);
    for (const [key, label] of comparison ? [["one", "On the left"], ["other", "On the right"]] : []) {
      menu(key, label, valuesOf(comparison.field).map((value) => [value, named(value)]), comparison[key], (value) => ({ [key]: value }));
    }
  });
  if (comparison) active.push(`only one of ${named(comparison.one)} and ${named(comparison.other)} is right`);
  byId("active").textContent = active.length ? `(${active.join("; ")})` : "";
}

// The filters stay. The model that wrote an attempt is the donor of its readings.
function switched(state, kind) {
  const changes = { kind, behind: "" };
  for (const [own, lent] of [["model", "donor"], ["condition", "donor_condition"]]) {
    if (kind === "reading") Object.assign(changes, { [lent]: state.getAll(own), [own]: "" });
    else if (kindIn(state) === "reading") Object.assign(changes, { [own]: state.getAll(lent), [lent]: "" });
  }
  const compares = kind !== "intervention" && applies(state.get("differ"), ofKind(kind));
  return compares ? changes : { ...changes, differ: "", one: "", other: "" };
}

function cleared() {
  return Object.fromEntries([...Object.keys({ ...FILTERS, ...NEW_LIST }), "behind", "differ", "one", "other", "q"].map((key) => [key, ""]));
}

function drawList(found, state, left, right) {
  const pages = Math.max(Math.ceil(found.length / PAGE_SIZE), 1);
  const holding = Math.floor(Math.max(found.indexOf(left), 0) / PAGE_SIZE) + 1;
  const page = Math.min(Math.max(parseInt(state.get("page")) || holding, 1), pages);
  const first = (page - 1) * PAGE_SIZE;
  const listed = found.slice(first, first + PAGE_SIZE);
  const list = byId("found");
  keepingFocus(list, () => {
    list.replaceChildren();
    for (const reply of listed) {
      const item = add(list, "li");
      const open = add(item, "button", "", { class: "open", "data-key": `left ${reply.id}`, "aria-pressed": reply === left });
      add(add(open, "span", `${titleOf(reply)}: `), "span", resultOf(reply), { class: "grade", "data-grade": resultOf(reply) });
      const length = reply.trace_chars && `${reply.trace_chars.toLocaleString("en")} characters`;
      const facts = [placeOf(reply), variantOf(reply), reply.status !== "complete" && reply.status, length];
      add(open, "small", facts.filter(Boolean).join(", "));
      if (searchPattern(state.get("q") ?? "")) addText(add(open, "small"), searched.snippets.get(reply).replace(/\s+/g, " "), { pattern: searchPattern(state.get("q")), raw: true }, "span");
      open.onclick = () => choose({ left: reply.id, right: "", page: String(page) }, "left");
      const label = `Open on the right: ${titleOf(reply)}, problem ${reply.problem_id}, ${variantOf(reply)}`;
      const beside = add(item, "button", "→", { class: "beside", "data-key": `right ${reply.id}`, "aria-pressed": reply === right, "aria-label": label, title: "Open on the right" });
      beside.onclick = () => choose({ left: left?.id, right: reply.id, page: String(page) }, "right");
      // The list is one row for Tab, so that the panes are near. The arrow keys go up and down it.
      open.tabIndex = beside.tabIndex = reply === (listed.includes(left) ? left : listed[0]) ? 0 : -1;
      item.onkeydown = (event) => {
        const next = { ArrowUp: item.previousSibling, ArrowDown: item.nextSibling }[event.key];
        if (next) event.preventDefault(), next.children[event.target === open ? 0 : 1].focus();
      };
      item.addEventListener("focusin", () => list.querySelectorAll("button").forEach((each) => (each.tabIndex = item.contains(each) ? 0 : -1)));
    }
  });
  const what = comparisonIn(state) ? "disagreements" : KINDS[kindIn(state)].toLowerCase();
  const none = state.has("behind") && !state.has("q") ? " The report may have been made again with other numbers." : "";
  byId("count").textContent = found.length ? `${first + 1} to ${first + listed.length} of ${found.length.toLocaleString("en")} ${what}` : `No ${what} match.${none}`;
  // A disabled button would lose the keyboard's focus.
  for (const [id, next] of [["previous", page - 1], ["next", page + 1]]) {
    byId(id).setAttribute("aria-disabled", next < 1 || next > pages);
    byId(id).onclick = () => next >= 1 && next <= pages && go({ page: String(next) });
  }
}
