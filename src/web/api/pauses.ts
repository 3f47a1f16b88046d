import { z } from 'zod';
import { LIMITS } from '../../base/limits.js';
import { timeOf } from '../../base/typed-time.js';
import { toList } from '../../base/values.js';
import { listPauses, pauseView } from '../../incidents/maintenance/pause-view.js';
import { addPause, liftPause } from '../../incidents/maintenance/windows.js';
import { pause, resume } from '../../incidents/pause.js';
import { type Endpoint, endpoint, name, nothing } from './endpoint.js';

const matcher = z.string().max(LIMITS.pauseMatcherChars);
const NO_TIME = 'must be a time with its zone, such as 2027-03-01T22:00:00+01:00 or 2027-03-01T21:00:00Z';
// With no zone, a window would be hours off for whoever meant local time.
const time = z
  .string(NO_TIME)
  .regex(/:\d\d(?:\.\d+)?(?: ?(?:[Zz]|UTC)|[-+]\d\d:?\d\d)$/, NO_TIME)
  .transform((text) => timeOf(text, 0))
  .pipe(z.number(NO_TIME));

const pauseRequest = z.strictObject({
  matchers: z
    .union([matcher, z.array(matcher).min(1).max(LIMITS.pauseMatchers)], {
      error: `must be a list of 1 to ${LIMITS.pauseMatchers} texts, such as ["service=\\"db\\""]`,
    })
    .transform((given) => toList(given))
    .optional()
    .describe("Only alerts that fit all of these, in Alertmanager's syntax."),
  pipeline: name.optional().describe("Only this pipeline's alerts and schedule."),
  starts_at: time.optional().describe('By default now.'),
  ends_at: time.optional().describe('With an end, it also holds back the net for critical alerts.'),
  reason: z.string().trim().max(LIMITS.pauseReasonChars).optional(),
});

export const PAUSE_ENDPOINTS: Endpoint[] = [
  endpoint({
    route: 'POST /api/pause',
    summary: 'Pause some alerts, or for a time; with at most a reason, start no step at all until someone resumes',
    returns: 'Paused',
    input: pauseRequest,
    async answer({ service, catalog, worker, person, input }) {
      const { reason, ...limits } = input;
      if (Object.keys(limits).length > 0) {
        const served = catalog.all().map((pipeline) => pipeline.name);
        const added = pauseView(await addPause(service, input, served, person), service);
        return { paused: added.status === 'active', pause: added };
      }
      await pause(service, person, reason);
      await worker.setPaused(true);
      return { paused: true };
    },
  }),
  endpoint({
    route: 'POST /api/resume',
    summary: 'End what pauses everything; pauses with matchers or a pipeline, and those to come, stay',
    returns: 'Paused',
    input: nothing,
    async answer({ service, worker, person }) {
      await resume(service, person);
      await worker.setPaused(false);
      return { paused: false };
    },
  }),
  endpoint({
    route: 'GET /api/pauses',
    summary: 'The pauses for maintenance that are in force or to come',
    returns: 'Pauses',
    input: nothing,
    answer: async ({ service }) => ({ items: await listPauses(service) }),
  }),
  endpoint({
    route: 'POST /api/pauses/:id/lift',
    summary: 'End a pause for maintenance now, or call off one that is to come',
    returns: 'Pause',
    input: nothing,
    answer: async ({ service, id, person }) => pauseView(await liftPause(service, id, person), service),
  }),
];
