"""The chat template for local models whose own template ignores tools."""

from scratchwork.params import ModelSpec

CHATML_TOOLS = r"""
{%- set has_system = messages[0].role == 'system' -%}
{%- if has_system or tools -%}
  {{- '<|im_start|>system\n' -}}
  {%- if has_system -%}{{- messages[0].content + ('\n\n' if tools else '') -}}{%- endif -%}
  {%- if tools -%}
    {{- 'You have these tools:\n' -}}
    {%- for tool in tools -%}{{- tool.function | tojson -}}{{- '\n' -}}{%- endfor -%}
    {{- 'Call one as <tool_call>{"name": ..., "arguments": ...}</tool_call>' -}}
  {%- endif -%}
  {{- '<|im_end|>\n' -}}
{%- endif -%}
{%- for message in messages -%}
  {%- if message.role == 'tool' -%}
    {{- '<|im_start|>user\n<tool_response>' + message.content + '</tool_response><|im_end|>\n' -}}
  {%- elif not (loop.first and has_system) -%}
    {{- '<|im_start|>' + message.role + '\n' + (message.content or '') -}}
    {%- for call in message.tool_calls or [] -%}
      {{- '<tool_call>{"name": "' + call.function.name + '", "arguments": ' -}}
      {{- call.function.arguments if call.function.arguments is string else call.function.arguments | tojson -}}
      {{- '}</tool_call>' -}}
    {%- endfor -%}
    {{- '<|im_end|>\n' -}}
  {%- endif -%}
{%- endfor -%}
{%- if add_generation_prompt -%}{{- '<|im_start|>assistant\n' -}}{%- endif -%}
""".strip()


def is_gguf(model: ModelSpec) -> bool:
    return model.model.lower().endswith(".gguf")


def chat_template(model: ModelSpec) -> str | None:
    """None leaves a GGUF file its own template. A converted checkpoint has none of its own."""
    return CHATML_TOOLS if model.chat_template == "chatml-tools" or not is_gguf(model) else None
