// The variables that tocsin gives to templates.

export const CONTEXT_VARIABLES = [
  'alerts',
  'labels',
  'annotations',
  'summary',
  'severity',
  'common_labels',
  'source',
  'incident_id',
  'pipeline_name',
  'pipeline_run_id',
  'current_step',
  'steps',
  'step_statuses',
  'previous_output',
];

/** A pipeline's own variable of one of these names takes its place. */
export const YIELDING_VARIABLES = ['history', 'related'];

/** The variables that exist only inside something, by the words for that place. */
export const SCOPED_VARIABLES = {
  'a fan_out': ['fan_out_index', 'fan_out_total'],
  'a loop': ['loop_index', 'loop_total'],
  'a repeat': ['repeat_index'],
  'a guardrail': ['output'],
  "an http or tool step's expect": ['response'],
  'a notification': [
    'status',
    'reason',
    'confidence',
    'confidence_threshold',
    'step_summary',
    'errors',
    'run_url',
    'incident_url',
    'page_key',
    'severity_rank',
  ],
};

export function scopeOf(name: string): string | undefined {
  return Object.entries(SCOPED_VARIABLES).find(([, names]) => names.includes(name))?.[0];
}

/** Joins a number to a shared file's loop variable that must not hide its caller's. No author's name holds it. */
export const RENAMED = '·';

const KEYWORD = /^(?:[Tt]rue|[Ff]alse|[Nn]one|null|and|or|not|in|is|if|else)$/;

/** Why an author cannot give a variable this name, in `vars` or as an `as`, if that is so. */
export function variableNameMistake(name: string): string | undefined {
  if (!/^[\p{L}_][\p{L}\p{N}_]*$/u.test(name) || KEYWORD.test(name)) {
    return `a template could not read "${name}"; use letters, digits and "_", and no keyword`;
  }
  // A notification's names may be reused: no item is in scope there, and its own `status` or `reason` wins over `vars`.
  const isFree = SCOPED_VARIABLES['a notification'].includes(name);
  const isTaken = CONTEXT_VARIABLES.includes(name) || (scopeOf(name) !== undefined && !isFree);
  return isTaken ? `"${name}" would shadow the built-in variable of that name` : undefined;
}
