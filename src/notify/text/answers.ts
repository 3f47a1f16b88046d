// The reply to a question.
import { brief, type Line } from '../../base/lines.js';
import type { Answer, Remark } from '../../store/remark.js';
import { cutShortLines } from './evidence.js';

const QUESTION_CHARS = 100;

/** It repeats the question's start, since several may have been asked. */
export function answerLines({ text: question }: Remark['said'], answer: Answer): Line[] {
  const about = question && ` “${brief(question, QUESTION_CHARS)}”`;
  if (answer.text === undefined) {
    return [[{ icon: 'warning' }, { bold: 'No answer' }, about ? ` to${about}` : '', `: ${answer.problem ?? ''}.`]];
  }
  return [
    [{ icon: 'speech_balloon' }, { bold: 'Answer' }, ` to${about}`],
    [{ markdown: answer.text }],
    ...groundsLines(answer),
  ];
}

/** What the agent really looked at, whatever it says. */
export function groundsLines({ toolCalls = [], cutShort }: Pick<Answer, 'toolCalls' | 'cutShort'>): Line[] {
  const tools = new Set(toolCalls.map(({ name, is_error }) => (is_error ? `${name} (failed)` : name)));
  const used = tools.size > 0 ? `used ${brief([...tools].join(', '), 300)}` : 'used no tool';
  return [
    [{ icon: 'mag' }, `The agent ${used}. It can only read, and has changed nothing.`],
    ...cutShortLines(cutShort),
  ];
}
