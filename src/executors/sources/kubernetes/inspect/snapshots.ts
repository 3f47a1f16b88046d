// A storm asks about each of a namespace's failing pods in turn, so its inspections share what they read.
import { unlessAborted } from '../../../../base/abort.js';
import type { KubeApi } from '../api.js';
import { isReady } from '../objects.js';
import { type Snapshot, takeSnapshot } from './snapshot.js';

// What has not come by then is reported as unseen, so that one slow answer does not cost the rest.
const LISTS_MS = 8000;
const KEPT_MS = 2000;

interface Shared {
  taking: Promise<Snapshot>;
  /** The pods that it has answered for. */
  asked: Set<string | undefined>;
  /** Once it is taken, the pods that it shows to be failing. */
  failing?: Set<string | undefined>;
  cancelExpiry?: () => void;
}

export class Snapshots {
  private readonly shared = new Map<string, Shared>();

  constructor(private readonly api: KubeApi) {}

  /** One that is already taken answers once for each failing pod. A question that is asked again gets a fresh look. */
  async take(namespace: string, pod: string | undefined, signal: AbortSignal): Promise<Snapshot> {
    const last = this.shared.get(namespace);
    const isUsable = last && (!last.failing || (last.failing.has(pod) && !last.asked.has(pod)));
    const { taking, asked } = isUsable ? last : this.begin(namespace);
    asked.add(pod);
    const snapshot = await unlessAborted(taking, signal);
    return { ...snapshot, gaps: new Map(snapshot.gaps) };
  }

  /** What was read before a change must not answer a question that comes after it. */
  forget(): void {
    for (const namespace of this.shared.keys()) this.drop(namespace);
  }

  private begin(namespace: string): Shared {
    const { api } = this;
    // It is no one caller's to cancel.
    const taking = api.within(LISTS_MS, new AbortController().signal, (soon) => takeSnapshot(api, namespace, soon));
    const shared: Shared = { taking, asked: new Set() };
    const settle = (snapshot?: Snapshot): void => {
      if (this.shared.get(namespace) !== shared) return;
      shared.failing = new Set(
        snapshot?.objects.Pod.filter((pod) => !isReady(pod)).map(({ metadata }) => metadata.name),
      );
      shared.cancelExpiry = api.clock.after(KEPT_MS, () => this.drop(namespace));
    };
    this.drop(namespace);
    this.shared.set(namespace, shared);
    taking.then(settle, () => settle());
    return shared;
  }

  private drop(namespace: string): void {
    this.shared.get(namespace)?.cancelExpiry?.();
    this.shared.delete(namespace);
  }
}
