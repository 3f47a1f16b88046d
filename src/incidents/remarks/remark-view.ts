import type { Masker } from '../../base/masker.js';
import { isoTime } from '../../base/text.js';
import type { Cost } from '../../engine/cost/cost.js';
import type { ToolCall, Usage } from '../../engine/executor.js';
import type { Remark } from '../../store/remark.js';

export interface RemarkView {
  id: string;
  kind: Remark['kind'];
  by: string;
  text: string;
  created_at: string;
  answer: {
    text: string | null;
    problem: string | null;
    at: string;
    tool_calls: ToolCall[];
    cut_short: string[];
    model?: string | undefined;
    usage?: Usage | undefined;
    cost?: Cost | undefined;
  } | null;
}

/** It is masked again, since the config may have named a secret after it was stored. */
export function remarkView({ id, kind, said, created_at, answer }: Remark, masker: Masker): RemarkView {
  const shown = (text: string | undefined): string | null => (text === undefined ? null : masker.credentials(text));
  return {
    id,
    kind,
    by: said.by,
    text: masker.credentials(said.text),
    created_at: isoTime(created_at),
    answer: answer && {
      text: shown(answer.text),
      problem: shown(answer.problem),
      at: isoTime(answer.at),
      tool_calls: masker.value(answer.toolCalls ?? []),
      cut_short: answer.cutShort ?? [],
      model: answer.model,
      usage: answer.usage,
      cost: answer.cost,
    },
  };
}
