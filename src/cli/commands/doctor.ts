import { plural } from '../../base/text.js';
import { examine, type ExamineOptions } from '../doctor/examine.js';
import type { Finding } from '../doctor/finding.js';
import type { CommonOptions } from '../command.js';
import { indent, painter, print, printJson, safe } from '../terminal.js';

const COLOURS = { ok: 'green', warning: 'yellow', failed: 'red' } as const;
const MARGIN = ' '.repeat('warning  '.length);

/** `tocsin doctor`. Resolves to the exit code. */
export async function doctor(options: CommonOptions & ExamineOptions): Promise<number> {
  const findings = await examine(options, process.env);
  const isWell = findings.every(({ status }) => status !== 'failed');
  if (options.json) printJson({ ok: isWell, checks: findings });
  else print(asText(findings));
  return isWell ? 0 : 1;
}

function asText(findings: Finding[]): string {
  const paint = painter();
  const lines = findings.map(({ check, status, detail, cure }) => {
    const text = indent(safe(`${check}: ${detail}${cure ? `\nCure: ${cure}` : ''}`), MARGIN);
    return paint(COLOURS[status], status) + text.slice(status.length);
  });
  const count = (status: Finding['status']): number => findings.filter((each) => each.status === status).length;
  return `${lines.join('\n')}\n\n${plural(count('failed'), 'fault')} and ${plural(count('warning'), 'warning')}.`;
}
