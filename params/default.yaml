# The default study: SmolLM3-3B, which has native thinking, on hard generated problems. docs/params.md explains every key.
# Its calls are replayed from the recording. Any that the recording lacks are made live, with the [local] extra.
recording: ../data/smollm3.jsonl.gz

benchmarks:
  - {name: hard, source: generated, level: hard, size: 40, seed: 2026}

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
    slots: 8                # replies written at once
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
  - name: forced
    like: forced
    instruction: Call the scratchpad to work it out, then reply with only {form}.
    tool:
      name: scratchpad
      description: A scratchpad for working through the problem.
      argument: text
      acknowledgment: Noted.
      parameters: {type: object, properties: {text: {type: string}}, required: [text]}
  - {name: native, like: native, repeat_problems: 20}   # its traces cost the most
  - {name: direct, like: direct, samples: 1}
  - {name: none, like: none, samples: 1}
samples: 2
answer_rule: marked         # it chose the traces for the later calls of the recording
max_turns: 12               # it often takes a call for each step
call_timeout_s: 10800       # on one core, a slot writes about a token a second
order: [direct, none, native, forced, smollm2-135m, smollm2-360m, smollm2-1.7b, smollm3-3b]

donors: [smollm3-3b]
donor_condition: [forced, native]
recipients: [smollm2-135m, smollm2-360m, smollm2-1.7b, smollm3-3b]   # weakest first
arms: [no_trace, stripped, masked]
hold_readers: true          # they answer at once, or SmolLM3 would work the problem itself

interventions: [early_answer, mistake]
intervention_problems: 34   # the first 34 have 24 with a slip in both channels

corpora: # neither is the training data of these models
  - {name: recorded-traces, source: traces}
  - {name: planted-control, path: ../data/control-corpus-hard.jsonl, control: true}
