// The two ways to find a recorded answer: by its place, for the run's own pipeline, and by what was asked, for an edit.
import { isDeepStrictEqual } from 'node:util';
import { groupBy } from '../../base/values.js';
import { readKey, type RecordedEvent } from '../../engine/recording.js';
import type { Exchange } from './past-run.js';

export interface Asking<Request> extends Pick<Exchange<Request, never>, 'request' | 'asked' | 'timeoutMs'> {
  now: number;
}

export interface Answers<Request, Value> {
  /** Each answer is given once. */
  take(asking: Asking<Request>): Exchange<Request, Value> | undefined;
}

const placeOf = ({ rounds, step }: Pick<RecordedEvent, 'rounds' | 'step'>): string => `${rounds}:${step}`;

export class AnswersByPlace<Request extends { key: string }, Value> implements Answers<Request, Value> {
  readonly taken: Exchange<Request, Value>[] = [];
  private readonly byPlace: Map<string, RecordedEvent[]>;

  constructor(events: readonly RecordedEvent[], what: 'call' | 'approval') {
    const own = events.filter((event) => event.what === what);
    this.byPlace = groupBy(own, placeOf);
  }

  take({ now, ...asking }: Asking<Request>): Exchange<Request, Value> | undefined {
    const event = this.byPlace.get(placeOf(readKey(asking.request.key)))?.shift() as RecordedEvent<Value> | undefined;
    const exchange = event && { ...event, ...asking, ms: Math.max(0, event.at - now) };
    if (exchange) this.taken.push(exchange);
    return exchange;
  }
}

export class AnswersByRequest<Request extends { step: string }, Value> implements Answers<Request, Value> {
  private readonly byStep: Map<string, Exchange<Request, Value>[]>;

  constructor(exchanges: readonly Exchange<Request, Value>[]) {
    this.byStep = groupBy(exchanges, ({ step }) => step);
  }

  get left(): Exchange<Request, Value>[] {
    return [...this.byStep.values()].flat();
  }

  /** The step's own answers come first. Another's is taken where a step was renamed or moved. */
  take({ request, asked }: Asking<Request>): Exchange<Request, Value> | undefined {
    const takeFrom = (list: Exchange<Request, Value>[] = []): Exchange<Request, Value> | undefined => {
      const at = list.findIndex((each) => isDeepStrictEqual(each.asked, asked));
      return at === -1 ? undefined : list.splice(at, 1)[0];
    };
    let found = takeFrom(this.byStep.get(request.step));
    if (found) return found;
    for (const list of this.byStep.values()) found ??= takeFrom(list);
    return found;
  }
}
