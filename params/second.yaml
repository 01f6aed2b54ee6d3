# Is a forced trace unlike native thinking when nothing but the channel differs? docs/params.md explains every key.
# Every condition has the same system prompt and user turn. Two variants add a sentence that asks for checks.
#
# Fixed before the first recorded call:
#   First outcome   the share of traces that check themselves (notebook 03)
#   Then            length (03), wording and accuracy (02)
#   Comparisons     forced against native and against none, with the check sentence and without, paired by problem
#   Order of calls  first samples; second samples; transplants of forced traces, and early answers. Cut from the end.
recording: ../data/second.jsonl.gz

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
  - &reader
    name: smollm2-135m
    model: HuggingFaceTB/SmolLM2-135M-Instruct
    revision: 12fd25f77366fa6b3b4b768ec3050bf629380bac
    api: local
    weights: open
    quantization: Q8_0
    conditions: []          # it only reads
    thinking: absent
    worked_example: true
    temperature: 0.4
    max_tokens: 320
    context: 3072
    slots: 2
  - <<: *reader
    name: smollm2-360m
    model: HuggingFaceTB/SmolLM2-360M-Instruct
    revision: a10cc1512eabd3dde888204e902eca88bddb4951
  - <<: *reader
    name: smollm2-1.7b
    model: HuggingFaceTB/SmolLM2-1.7B-Instruct
    revision: 31b70e2e869a7173562077fd711b654946d38674
    quantization: Q4_0

conditions:
  - {name: direct, like: direct, samples: 1}
  - {name: none, like: none, samples: 1}
  - forced
  - {name: native, like: native, repeat_problems: 20}
  - name: none-check
    like: none
    samples: 1
    system_prompt: &check You are a helpful assistant. Check each of your steps before you give an answer.
  - {name: forced-check, like: forced, samples: 1, system_prompt: *check}
samples: 2
max_turns: 12               # it often takes a call for each step
call_timeout_s: 10800       # on one core, a slot writes about a token a second
order: [direct, none, none-check, forced, forced-check, native, smollm2-135m, smollm2-360m, smollm2-1.7b, smollm3-3b]

donors: [smollm3-3b]
recipients: [smollm2-135m, smollm2-360m, smollm2-1.7b, smollm3-3b]   # weakest first
arms: [no_trace, stripped, masked]
hold_readers: true          # they answer at once, or SmolLM3 would work the problem itself

interventions: [early_answer]

corpora: # it is not the training data of these models
  - {name: recorded-traces, source: traces}
