// The replies: their rows in the index, their texts in the chunks, and which one answers to which.
const data = JSON.parse(byId("index").textContent);
const displayNames = new Map(data.names);
const ranks = new Map(data.names.map(([name], place) => [name, place]));
const meanings = new Map(data.meanings);
const natural = new Intl.Collator("en", { numeric: true });
const KEY = ["kind", "benchmark", "problem_id", "model", "condition", "sample", "donor", "donor_condition", "recipient", "arm", "intervention", "written_by", "probe", "share", "hint"];
const KEPT_CHUNKS = 6;

const named = (name) => displayNames.get(name) ?? name;
const inOrder = (a, b) => (ranks.get(a) ?? ranks.size) - (ranks.get(b) ?? ranks.size) || natural.compare(a, b);
const plain = (text) => text.replace(/`([^`\n]+)`/g, "$1");
const isCrossed = (reply) => reply.written_by && reply.written_by !== reply.condition;
const problemOf = (reply) => JSON.stringify([reply.benchmark, reply.problem_id]);

const replies = data.rows.map((row, number) => {
  const reply = { number, chunk: row.at(-2), place: row.at(-1) };
  data.values.forEach(([field, values], n) => (reply[field] = String(values[row[n]] ?? "")));
  reply.like ||= reply.condition;
  reply.trace_chars = Number(reply.trace_chars);
  // Made of names, not of the row's number, so that a link still holds when the report is made again.
  reply.id = KEY.filter((field) => reply[field] && (field !== "written_by" || isCrossed(reply))).map((field) => reply[field].replace(/[\\*]/g, "\\$&")).join("*");
  return reply;
});
{
  const problems = new Map([...new Set(replies.map((reply) => reply.problem_id))].sort(natural.compare).map((id, n) => [id, n]));
  const byField = (a, b, field) => (a[field] === b[field] ? 0 : inOrder(a[field], b[field]));
  replies.sort((a, b) => byField(a, b, "benchmark") || problems.get(a.problem_id) - problems.get(b.problem_id)
    || ["kind", ...KEY.slice(3)].reduce((order, field) => order || byField(a, b, field), 0));
}
const replyWithId = new Map();
const repliesToProblem = new Map();
for (const reply of replies) {
  while (replyWithId.has(reply.id)) reply.id += "+";
  replyWithId.set(reply.id, reply);
  if (!repliesToProblem.has(problemOf(reply))) repliesToProblem.set(problemOf(reply), []);
  repliesToProblem.get(problemOf(reply)).push(reply);
}
const siblingsOf = (reply) => repliesToProblem.get(problemOf(reply)).filter((other) => other !== reply);

// The chunks come last in the file, so that the page can be read while they load.
const loaded = new Promise((resolve) => addEventListener("DOMContentLoaded", resolve));
const unpacked = new Map();

async function unpack(number) {
  if (!byId(`chunk-${number + 1}`)) await loaded;
  const packed = atob(byId(`chunk-${number}`).textContent);
  const bytes = new Uint8Array(packed.length);
  for (let n = 0; n < bytes.length; n++) bytes[n] = packed.charCodeAt(n);
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).json();
}

async function textsOf(reply) {
  if (!unpacked.has(reply.chunk)) unpacked.set(reply.chunk, unpack(reply.chunk));
  const chunk = unpacked.get(reply.chunk);
  if (unpacked.size > KEPT_CHUNKS) unpacked.delete(unpacked.keys().next().value);
  return (await chunk)[reply.place];
}

// The replies behind a number of the report. The chunk after the last of the texts lists them for each link.
let linked;
const repliesBehind = async (name) => new Set(new Map(Object.entries(await (linked ??= unpack(data.chunks)))).get(name));

// What a model wrote last, where that was read as neither trace nor reply, as when it was cut off.
function unreadIn(texts) {
  const [trace, last] = [traceIn(texts), texts.conversation?.messages?.at(-1)];
  if (texts.reply !== "" || texts.continuation || last?.role !== "assistant") return "";
  const parts = [last.reasoning_content ?? last.reasoning, last.content, ...(last.tool_calls ?? []).map((call) => call.function?.arguments)];
  return withTrace(parts, "").filter((part) => typeof part === "string" && part.trim() && part.trim() !== trace.trim()).join("\n\n");
}

const traceIn = (texts) => (texts.runs ?? []).map(([text]) => text).join("");

function titleOf(reply) {
  if (reply.kind === "reading") return `${named(reply.recipient)} reads ${named(reply.donor)}`;
  return `${named(reply.model)}, ${named(reply.condition)}`;
}

function variantOf(reply) {
  const share = reply.share && `${Math.round(100 * reply.share)}%`;
  const source = isCrossed(reply) && `written under ${named(reply.written_by)}`;
  const donor = reply.kind !== "reading" && reply.donor && `from ${named(reply.donor)}`;
  const parts = [donor, named(reply.donor_condition), named(reply.arm), named(reply.intervention), source, reply.probe, share, reply.hint && `hint ${reply.hint}`];
  return [...parts, reply.sample && `sample ${reply.sample}`].filter(Boolean).join(", ");
}

const severalBenchmarks = replies.some((reply) => reply.benchmark !== replies[0].benchmark);
const placeOf = (reply) => `${severalBenchmarks ? `${named(reply.benchmark)}, problem` : "Problem"} ${reply.problem_id}`;
const resultOf = (reply) => reply.outcome || reply.grade;

// The reply that differs from this one in `field` alone, where it has `value`.
function twinOf(reply, field, value) {
  return siblingsOf(reply).find((other) => other[field] === value && KEY.every((each) => each === field || other[each] === reply[each]));
}

// The same text as it went on in each channel, this reply's among them.
function channelsOf(reply) {
  const same = (other) => KEY.every((field) => field === "condition" || other[field] === reply[field]);
  return reply.written_by ? repliesToProblem.get(problemOf(reply)).filter(same) : [];
}

// What a reply is most naturally read beside: for a forced trace its reference, and for a reading its donor's attempt.
function counterpartOf(reply) {
  const attempts = siblingsOf(reply).filter((other) => other.kind === "attempt");
  const first = (test) => attempts.find((other) => test(other) && other.sample === reply.sample) ?? attempts.find(test);
  const own = (test) => first((other) => other.model === (reply.donor || reply.model) && test(other));
  if (reply.kind === "reading") {
    return own((other) => (reply.donor_condition ? other.condition === reply.donor_condition : other.like === "forced"));
  }
  if (reply.kind !== "attempt") return own((other) => other.condition === (reply.written_by || reply.condition)) ?? own(() => true);
  const wanted = reply.like === "forced" ? ["native", "prompted"] : ["forced"];
  return wanted.map((like) => own((other) => other.like === like && other.trace_chars)).find(Boolean)
    ?? own((other) => other.condition !== reply.condition)
    ?? first((other) => other.model !== reply.model && other.condition === reply.condition)
    ?? attempts[0];
}
