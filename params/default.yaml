# The default study: what makes a model's reasoning check itself? docs/params.md explains every setting.
# Every condition has the same system prompt and user turn.
#
# Fixed before the first recorded call:
#   Primary outcome the share of traces that check themselves (notebook 03)
#   Secondary       length (03), wording and accuracy (02)
#   Comparisons     forced compared with native and with none, with and without a request to check, paired by problem
#
# Fixed once the first samples, the hints and `crossed` on native texts had been read, and before the calls that test it:
#   Openings        Is it the channel or the first words? Checking in six cells, and six paired comparisons (03d)
#   Ablations       Is it the tool's text or the thinking switch? Each is compared with its unchanged channel (03d)
#                   With the tool described, the reply is prefilled with its own usual opening: in a pilot on
#                   another seed, two of four replies wrote a call when they had no prefill.
#                   In both, checking in the new text is the primary outcome; length and accuracy are secondary.
#   Second samples  How alike are two native traces? Is forced less accurate than none on the new samples alone? (02)
#   Transplants     forced and native traces to three recipients, and the echo (04, 04d)
#   Faithfulness    early answers and planted errors under forced and native, and `crossed` on forced texts (04b)
#   Capped thoughts Is native swayed by the hint, when it is made to answer at once? Reported separately (01, 04c)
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
    slots: 16               # replies generated in parallel
    system_prompt: You are a helpful assistant.   # without one, the template gives native thinking a system prompt of its own
  - &reader                 # these three are recipients only: they read smollm3-3b's traces
    name: smollm2-135m
    model: HuggingFaceTB/SmolLM2-135M-Instruct
    revision: 12fd25f77366fa6b3b4b768ec3050bf629380bac
    api: local
    weights: open
    thinking: absent
    conditions: []
    temperature: 0.4
    max_tokens: 320
    context: 4096
    slots: 4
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
  - none
  - forced
  - {name: native, like: native, repeat_problems: 20}
samples: 2
close_capped_thoughts: true
max_turns: 12               # the model often makes one scratchpad call for each step
call_timeout_s: 10800       # on one core, a slot writes a token every two seconds
order: [direct, none, forced, native]

openings: true
ablations: [asked_to_check, tool_described, switch_on]
ablation_problems: 24

donor_condition: [forced, native]
recipients: [smollm2-135m, smollm2-360m, smollm2-1.7b]
hold_readers: true
echo_recipients: [smollm3-3b]
echo_problems: 20

interventions: [early_answer, mistake, crossed]
intervention_conditions: [forced, native]
intervention_problems: 31           # enough for 24 right native traces that have a place for a planted error
hints: true
hint_conditions: [none, forced, native]
hint_problems: 24

corpora: # neither is the training data of this model
  - {name: recorded-traces, source: traces}
  - {name: planted-control, path: ../data/control-corpus-clear.jsonl, control: true}
