import { messageOf } from '../../../base/text.js';
import { notSentError } from '../../errors.js';
import { ReplyTooLarge } from '../../http.js';
import type { CreateSource, ToolContext, ToolOutput } from '../source.js';
import { changes } from './changes/index.js';
import { takeSlot } from './changes/slots.js';
import { connectPrometheus } from './client.js';
import { metrics } from './metrics.js';
import { query } from './query.js';
import type { Asking } from './tool.js';

const CURE =
  "Check `url` and `headers`. Mimir's URL ends in /prometheus and it needs X-Scope-OrgID; a VictoriaMetrics cluster's ends in /select/TENANT/prometheus.";

export const createSource: CreateSource<'prometheus'> = (settings, deps) => {
  const prometheus = connectPrometheus(settings, deps);
  const handler =
    <Input>(tool: (input: Input, asking: Asking) => Promise<ToolOutput>) =>
    (input: Input, { signal, isCheck }: ToolContext): Promise<ToolOutput> =>
      tool(input, { prometheus, masker: deps.masker, now: deps.clock.now() / 1000, signal, isCheck }).catch(
        (error: unknown) => {
          if (!(error instanceof ReplyTooLarge)) throw error;
          throw notSentError(`${error.message}; ask for fewer series, with more matchers, sum by (...) or topk`);
        },
      );
  return {
    tools: {
      query: handler(query),
      metrics: handler(metrics),
      async changes(input, context) {
        const release = await takeSlot(context);
        return handler(changes)(input, context).finally(release);
      },
    },
    async checkAccess(_needs, signal) {
      try {
        // A wrong tenant is not refused: it just has no series.
        const { series } = await prometheus.instant('count(up)', undefined, signal);
        const targets = series[0]?.points[0]?.[1];
        if (targets) return [{ status: 'ok', detail: `answers queries, and has ${targets} scrape targets` }];
        const cure = 'That is fine if its samples are pushed. Otherwise check the tenant in `url` or `headers`.';
        return [{ status: 'warning', detail: 'answers queries, but has no `up` series', cure }];
      } catch (error) {
        return [{ status: 'failed', detail: messageOf(error), cure: CURE }];
      }
    },
  };
};
