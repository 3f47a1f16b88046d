// What an alert says to a person. The common rule sets keep a fixed phrase in `summary`, and the figures elsewhere.
import { brief } from '../base/lines.js';
import { listSome } from '../base/text.js';
import { own } from '../base/values.js';
import { type Alert, evaluationFailure, summaryOf } from './alert.js';

interface Description {
  summary: string;
  /** What the summary leaves out, each on one line. */
  details: string[];
}

const DETAIL_CHARS = 600;
const MOST_VALUES = 8;
const MOST_OTHER_ANNOTATIONS = 4;
const NAMED_ANNOTATIONS = ['title', 'value', 'current_value', 'threshold', 'impact', 'action', 'details', 'info'];

/** Why Grafana sent a resolve for an alert that has not recovered. */
const NO_RECOVERY = {
  MissingSeries: 'its series has gone',
  Paused: 'its rule was paused',
  Updated: 'its rule was changed',
  RuleDeleted: 'its rule was deleted',
};

export function describeAlert(alert: Alert): Description {
  const { annotations } = alert;
  const failure = evaluationFailure(alert);
  if (failure) return { summary: failure, details: lines([annotations.Error]) };
  const summary = withoutLabelDump(summaryOf(alert)) || summaryOf(alert);
  const cause = own(NO_RECOVERY, annotations.grafana_state_reason ?? '');
  const texts = [
    cause && `Grafana ended it because ${cause}, so it may not have recovered.`,
    ...[annotations.description, annotations.message].map((text) => withoutLabelDump(text ?? '')),
    valuesText(alert),
    ...[...NAMED_ANNOTATIONS, ...otherWording(alert)].map((name) => {
      const text = annotations[name]?.trim();
      return text && text !== summary ? `${name}: ${text}` : '';
    }),
  ];
  return { summary, details: lines(texts.filter((text) => text && !summary.includes(text))) };
}

/** A rule with none of the usual annotations keeps its words under names of its own, such as `Summary` or `text`. */
function otherWording({ annotations }: Alert): string[] {
  if ([annotations.summary, annotations.description, annotations.message].some((text) => text?.trim())) return [];
  return Object.entries(annotations)
    .filter(([name, text]) => !/^(__|grafana_|state$)/.test(name) && !/^(https?:\S*)?$/.test(text.trim()))
    .slice(0, MOST_OTHER_ANNOTATIONS)
    .map(([name]) => name);
}

/** awesome-prometheus-alerts ends each description with all the labels, which are shown anyway. */
function withoutLabelDump(text: string): string {
  const start = text.lastIndexOf('LABELS = map[');
  return (start !== -1 && text.trimEnd().endsWith(']') ? text.slice(0, start) : text).trim();
}

function valuesText({ values }: Alert): string {
  const all = Object.entries(values);
  const show = ([name, value]: [string, number]): string =>
    `${name}=${Math.abs(value) < 1e6 ? Number(value.toPrecision(7)) : Math.round(value)}`;
  return all.length > 0 ? `Values: ${listSome(all, MOST_VALUES, show)}` : '';
}

function lines(texts: (string | undefined)[]): string[] {
  return [...new Set(texts.map((text) => brief(text ?? '', DETAIL_CHARS)))].filter(Boolean);
}
