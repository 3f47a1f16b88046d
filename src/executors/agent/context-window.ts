import type { Masker } from '../../base/masker.js';
import { plural } from '../../base/text.js';
import { evenRoom, fit } from '../../engine/answers/tool-log.js';
import type { Call } from '../../engine/executor.js';
import type { ModelRequest } from './providers/request.js';

type Message = ModelRequest['prompt'][number];
type ResultPart = Extract<Extract<Message, { role: 'tool' }>['content'][number], { type: 'tool-result' }>;

const OLD_RESULT_CHARS = 400;
const LEAST_RESULT_CHARS = 200;
const DROPPED = '[The tool ran. Its result was dropped to make room.]';
const LEAST_PROMPT_SHARE = 1 / 512;

/**
 * Shortens the tool results that a model is sent. The window's size is not known, so each refusal halves them.
 * Between refusals nothing changes, which keeps the provider's cache of the conversation valid.
 */
export class ContextWindow {
  /** By a result's place in the conversation: some servers give every call the same id. */
  private readonly shortened = new Map<number, string>();
  private promptShare = 1;
  private cause = '';

  constructor(
    private readonly call: Pick<Call, 'prompt' | 'shorterPrompt'>,
    private readonly masker: Masker,
  ) {}

  /** What was shed, for the step's record. */
  get note(): string | undefined {
    const shed = [
      this.shortened.size > 0 && plural(this.shortened.size, 'tool result'),
      this.promptShare < 1 && 'the tool results in its prompt',
    ].filter(Boolean);
    return shed.length > 0 ? `${shed.join(' and ')} had to be shortened for the model (${this.cause})` : undefined;
  }

  /** The request without what has been shed. */
  fit(request: ModelRequest): ModelRequest {
    let place = 0;
    const prompt = request.prompt.map((message): Message => {
      if (message.role === 'user' && this.promptShare < 1) {
        return { ...message, content: [{ type: 'text', text: this.promptAt(this.promptShare) }] };
      }
      if (message.role !== 'tool') return message;
      const content = message.content.map((part) => {
        const value = part.type === 'tool-result' ? this.shortened.get(place++) : undefined;
        if (part.type !== 'tool-result' || value === undefined) return part;
        return { ...part, output: { type: isError(part) ? 'error-text' : 'text', value } } as const;
      });
      return { ...message, content };
    });
    return { ...request, prompt };
  }

  /** Makes the next request smaller than this one, which `fit` gave. False if there is nothing left to shed. */
  shed(sent: ModelRequest, cause: string): boolean {
    const hasShed = [this.shedResults(sent), this.shedPrompt()].includes(true);
    if (hasShed) this.cause = cause;
    return hasShed;
  }

  restore(): void {
    this.shortened.clear();
    this.promptShare = 1;
  }

  private shedResults({ prompt }: ModelRequest): boolean {
    const texts = prompt.flatMap(resultsIn).map(textIn);
    // The model has not read the latest turn's results yet, so they are cut last.
    const firstUnread = prompt.slice(0, -1).flatMap(resultsIn).length;
    const before = lengthOf(texts);
    const goal = before / 2;
    let size = before;
    const replace = (place: number, change: (text: string) => string): void => {
      const text = texts[place] ?? '';
      const shorter = change(text);
      if (shorter.length >= text.length) return;
      size -= text.length - shorter.length;
      this.shortened.set(place, (texts[place] = shorter));
    };

    for (let place = 0; place < firstUnread && size > goal; place++) {
      replace(place, (text) => fit(text, OLD_RESULT_CHARS, this.masker));
    }
    const unread = texts.slice(firstUnread);
    const roomForOld = Math.max(goal / 2, goal - lengthOf(unread));
    for (let place = 0; place < firstUnread && size - lengthOf(unread) > roomForOld; place++) {
      replace(place, () => DROPPED);
    }
    const lengths = unread.map(({ length }) => length);
    const room = Math.max(LEAST_RESULT_CHARS, evenRoom(lengths, goal - (size - lengthOf(unread))));
    for (let place = firstUnread; place < texts.length && size > goal; place++) {
      replace(place, (text) => fit(text, room, this.masker));
    }
    return size < before;
  }

  private shedPrompt(): boolean {
    if (!this.call.shorterPrompt) return false;
    const { length } = this.promptAt(this.promptShare);
    for (let share = this.promptShare / 2; share >= LEAST_PROMPT_SHARE; share /= 2) {
      if (this.promptAt(share).length >= length) continue;
      this.promptShare = share;
      return true;
    }
    return false;
  }

  private promptAt(share: number): string {
    return (this.call.shorterPrompt?.(share) ?? this.call.prompt).toWellFormed();
  }
}

export function resultsIn(message: Message): ResultPart[] {
  return message.role === 'tool' ? message.content.filter((part) => part.type === 'tool-result') : [];
}

export function textIn({ output }: ResultPart): string {
  return output.type === 'text' || output.type === 'error-text' ? output.value : JSON.stringify(output);
}

export function isError({ output }: ResultPart): boolean {
  return output.type.startsWith('error');
}

function lengthOf(texts: string[]): number {
  return texts.reduce((sum, { length }) => sum + length, 0);
}
