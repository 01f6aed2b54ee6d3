# The default study: is a forced trace unlike native thinking when only the channel differs? docs/params.md has the keys.
# Every condition has the same system prompt and user turn. Two variants add a sentence that asks for checks.
#
# Fixed before the first recorded call:
#   First outcome   the share of traces that check themselves (notebook 03)
#   Then            length (03), wording and accuracy (02)
#   Comparisons     forced against native and against none, with the check sentence and without, paired by problem
#
# The transplants, the echo, `crossed` and the hints were added once the attempts were known.
# Lines marked CUT hold what the recording lacks of that design. Put them back, and `make record` makes their calls.
recording: ../data/smollm3.jsonl.gz

benchmarks:
  - {name: clear, source: generated, level: clear, size: 40, seed: 2030}

models:
  - name: smollm3-3b
    model: HuggingFaceTB/SmolLM3-3B
    revision: fcdab600285a1a9288ed2b08a38e2499bb9cca79
    api: local
    weights: open
    quantization: Q4_0
    temperature: 0.6        # as its makers advise
    top_p: 0.95
    max_tokens: 2048
    context: 4608
    slots: 16               # replies written at once
    system_prompt: You are a helpful assistant.   # without one, the template gives native thinking its own
  - name: smollm2-360m      # only reads the other's traces
    model: HuggingFaceTB/SmolLM2-360M-Instruct
    revision: a10cc1512eabd3dde888204e902eca88bddb4951
    api: local
    weights: open
    thinking: absent
    conditions: []
    temperature: 0.4
    max_tokens: 320
    context: 2560
    slots: 4

conditions:
  - {name: direct, like: direct, samples: 1}
  - {name: none, like: none, samples: 1}
  - forced
  - {name: native, like: native, repeat_problems: 20}
  - name: none-check
    like: none
    samples: 1
    problems: 23            # CUT from 40
    system_prompt: &check You are a helpful assistant. Check each of your steps before you give an answer.
  - name: forced-check
    like: forced
    samples: 1
    system_prompt: *check
samples: 1                  # CUT from 2
max_turns: 12               # it often takes a call for each step
call_timeout_s: 10800       # on one core, a slot writes a token every two seconds
order: [direct, none, none-check, forced, forced-check, native]

recipients: [smollm2-360m]
hold_readers: true
echo_recipients: [smollm3-3b]
echo_problems: 4

interventions: [crossed]
intervention_conditions: [native]   # CUT: and forced
intervention_problems: 31           # the first 24 texts that are right and can take a slip
hints: true
hint_conditions: [none, forced, native]
hint_problems: 24

corpora: # neither is the training data of this model
  - {name: recorded-traces, source: traces}
  - {name: planted-control, path: ../data/control-corpus-clear.jsonl, control: true}
