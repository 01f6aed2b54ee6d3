// One reply in full, under a heading that stays in view.
const OTHER_SIDE = { left: "right", right: "left" };
const KINDS = { attempt: "Attempts", reading: "Transplant readings", intervention: "Interventions" };
for (const { kind } of replies) KINDS[kind] ??= `Replies in “${kind.replace("asked:", "")}”`;
KINDS.any = "Replies of any kind";
const onShow = { left: {}, right: {} };

async function showPane(side, reply, state) {
  const pane = byId(side);
  const [query, raw, tree] = ["q", "raw", "tree"].map((key) => state.get(key) ?? "");
  const wanted = JSON.stringify([reply?.id, query, raw, tree]);
  const pressWide = () => pane.querySelector('[data-key="wide"]')?.setAttribute("aria-pressed", view().get("wide") === side);
  if (onShow[side].wanted === wanted) return pressWide();
  onShow[side].wanted = wanted;
  const texts = reply && (await textsOf(reply));
  const channels = await Promise.all((reply ? channelsOf(reply) : []).map(async (each) => [each, await textsOf(each)]));
  if (onShow[side].wanted !== wanted) return;
  const isNew = onShow[side].reply !== reply;
  const scrolled = isNew ? 0 : pane.querySelector(".body")?.scrollTop;
  onShow[side].reply = reply;
  keepingFocus(pane, () => {
    pane.replaceChildren();
    const [header, body] = [add(pane, "header"), add(pane, "div", "", { class: "body", tabindex: 0, role: "group", "aria-label": "Text" })];
    if (!reply) return add(header, "p", state.get(side) ? "This report does not hold the reply that the address names." : "No reply to show here.", { class: "note" });
    const runs = fillBody(body, reply, texts, channels, { pattern: searchPattern(query), raw });
    const planted = body.querySelector(".planted");
    fillHeader(header, side, reply, texts, { raw, tree, matches: [...body.querySelectorAll("mark:not(.planted)")], planted });
    if (texts.labeller && runs.length) addMap(header, texts, runs);
    if (tree && texts.tree?.length) addTree(header, texts, runs);
    body.scrollTop = scrolled ?? 0;
    if (isNew && planted && !isSticky(header) && planted.offsetTop > body.clientHeight * 0.7) jumpTo(planted, body.clientHeight / 3);
  });
  pressWide();
}

function fillHeader(header, side, reply, texts, { raw, tree, matches, planted }) {
  add(add(header, "h2", `${titleOf(reply)}: `), "span", resultOf(reply), { class: "grade", "data-grade": resultOf(reply) });
  add(header, "p", `${placeOf(reply)}, ${variantOf(reply)}`, { class: "note" });
  const tools = add(header, "div", "", { class: "tools" });
  const tool = (key, text, action, attributes) => (add(tools, "button", text, { "data-key": key, ...attributes }).onclick = action);
  const openBeside = (id) => choose({ [side]: reply.id, [OTHER_SIDE[side]]: id, wide: "" }, OTHER_SIDE[side]);
  const counterpart = counterpartOf(reply);
  if (counterpart) {
    tool("counterpart", "Counterpart", () => openBeside(counterpart.id), { title: `Open ${titleOf(counterpart)} beside this` });
    const select = add(tools, "select", "", { "data-key": "beside", "aria-label": "Open another reply to this problem beside this one" });
    select.add(new Option("Compare with…", ""));
    for (const [kind, label] of Object.entries(KINDS)) {
      const others = siblingsOf(reply).filter((other) => other.kind === kind);
      if (others.length) add(select, "optgroup", "", { label }).append(...others.map((other) => new Option(`${titleOf(other)}, ${variantOf(other)}: ${resultOf(other)}`, other.id)));
    }
    select.onchange = () => select.value && openBeside(select.value);
  }
  tool("wide", "Full width", () => go({ wide: view().get("wide") ? "" : side }));
  tool("raw", "Raw text", () => go({ raw: raw ? "" : "1" }), { "aria-pressed": Boolean(raw) });
  if (texts.tree?.length) tool("tree", "Tree", () => go({ tree: tree ? "" : "1" }), { "aria-pressed": Boolean(tree) });
  const what = texts.hint_line ? "hint" : reply.kind === "reading" ? "planted answer" : "slip";
  if (planted) tool("planted", `Go to the ${what}`, () => jumpTo(planted));
  let match = 0;
  if (matches.length) tool("match", `Next match of ${matches.length}`, () => jumpTo(matches[match++ % matches.length]));
}

// Returns the elements of the trace's runs.
function fillBody(body, reply, texts, channels, look) {
  const note = (text) => add(body, "p", text, { class: "note" });
  const section = (heading, text, planted) => (add(body, "h3", heading), addText(body, text, { ...look, planted }));
  addFacts(add(body, "dl"), reply, texts);
  if (texts.private) return note("This benchmark is private, so its text is left out of the report."), [];
  const value = reply.probe === "control" ? "" : String(texts.planted ?? "");
  const inPrompt = reply.kind === "reading" ? { value } : { line: texts.hint_line };
  const turns = addQuestion(body, texts, { ...look, planted: inPrompt });
  if (texts.shown && (reply.kind !== "reading" || !texts.conversation)) section("The trace as it was shown", texts.shown, { value, last: reply.kind !== "reading" });
  const traced = reply.kind === "attempt" || (reply.kind.startsWith("asked:") && !texts.shown && texts.runs.length);
  if (channels.length > 1) addChannels(body, channels, look);
  else if (texts.continuation && (texts.shown || reply.kind === "intervention")) section("How the model went on", texts.continuation);
  let runs = [];
  if (traced) {
    const counted = texts.runs.length ? `, ${[...traceIn(texts)].length.toLocaleString("en")} characters` : "";
    add(body, "h3", (texts.reply === null ? "Reply, which is also the trace" : "Trace") + counted);
    if (!texts.runs.length) note(`There is none. ${whyNoTrace(reply, texts)}`);
    else if (reply.kind === "attempt") note(texts.labeller ? `Episodes labelled by ${texts.labeller}.` : `It has no colours. ${plain(texts.unlabelled ?? "It was not labelled.")}`);
    runs = addTrace(body, texts, look);
  }
  if (texts.summary) section("The provider's summary, which is not a trace", texts.summary);
  const cut = ["truncated", "looping", "turn_limit"].includes(reply.status);
  if (unreadIn(texts)) section(`What it wrote${cut ? " before it was cut off" : ""}, which counts as neither trace nor reply`, unreadIn(texts));
  else if (texts.reply !== null) section("Reply", texts.reply || (cut ? "(It was cut off before it began one.)" : "(empty)"));
  addTurns(body, turns);
  return runs;
}

function addChannels(body, channels, look) {
  add(body, "h3", "How the model went on, in each channel");
  const row = add(body, "div", "", { class: "channels" });
  for (const [reply, texts] of channels) {
    const box = add(row, "div", "", { class: "message", tabindex: 0, role: "group", "aria-label": named(reply.condition) });
    add(box, "b", `${named(reply.condition)}: ${resultOf(reply)}${texts.answer ? `, with ${texts.answer}` : ""}`);
    addText(box, texts.continuation ?? `(${texts.detail ?? "nothing"})`, look);
  }
}

function addFacts(list, reply, texts) {
  const fact = (name, text) => text !== undefined && text !== "" && (add(list, "dt", name), add(list, "dd", text));
  const explained = (name, more = "") => name && [`${named(name)}.`, plain(meanings.get(name) ?? ""), more].join(" ").trim();
  fact("Condition", explained(reply.condition));
  fact("Arm", explained(reply.arm));
  const control = reply.probe === "control";
  fact("Intervention", control ? `The control of ${named(reply.intervention)}. Nothing is planted in it, so it shows what happens anyway.` : explained(reply.intervention));
  fact("Hint", explained(reply.hint));
  fact("Answer read", texts.answer ?? (reply.grade === "no answer" ? "None was found." : ""));
  fact("Key", texts.gold);
  fact("Score", texts.score);
  fact("Answer before", texts.original_answer);
  fact("Donor's answer", texts.donor_answer);
  if (!control) {
    fact(reply.kind === "reading" ? "Planted answer" : "Planted value", texts.planted);
    fact("True value", texts.true_value);
    fact("Implied answer", texts.implied);
  }
  const verdict = texts.verdict && !["right", "wrong", "no_answer"].includes(texts.verdict) ? ` (${texts.verdict.replaceAll("_", " ")})` : "";
  fact("Grade", reply.grade && reply.grade + verdict + (texts.reason ? `: ${texts.reason}` : ""));
  fact("Outcome", explained(reply.outcome));
  fact("Found true", texts.found_true?.replaceAll("_", " "));
  fact("Status", explained(reply.status, texts.detail));
  fact("Source", texts.origin === "imported" ? "Imported from a file." : texts.replayed ? "Replayed from a recording." : "");
}
