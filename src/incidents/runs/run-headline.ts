// An incident's title follows its most severe alert, and what a run found must not be read as being about another.
import type { Incident, Run } from '../../store/tables.js';

type Headed = Pick<Incident, 'headline'>;

/** The title and severity that the run began under, if its incident has others now. */
export function earlierTitle({ headline: now }: Headed, run: Pick<Run, 'headline'> | undefined): string | null {
  const then = run?.headline;
  if (!then || (then.title === now.title && then.severity === now.severity)) return null;
  return then.severity ? `${then.title} (${then.severity})` : then.title;
}

/** The incident, titled for what is said of this run. */
export function titledFor<T extends Headed>(incident: T, run: Pick<Run, 'headline'> | undefined): T {
  const title = earlierTitle(incident, run);
  return title === null ? incident : { ...incident, headline: { ...incident.headline, title } };
}
