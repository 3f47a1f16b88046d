import winston from 'winston';
import type { Log, LogFields } from '../base/log.js';
import type { Masker } from '../base/masker.js';
import type { Config } from './types.js';

interface Line extends LogFields {
  level: string;
  message: string;
  time: string;
}

const COLOURS: Record<string, number> = { error: 31, warn: 33, info: 32, debug: 90 };

/** Alert text must not be able to forge a line or drive the terminal. */
function plain(text: string): string {
  return text.replace(/\p{Cc}/gu, (char) => (char === '\n' ? '\n    ' : ' '));
}

function readable({ level, message, time, ...fields }: Line, colour: boolean): string {
  const tag = colour ? `\x1b[${COLOURS[level] ?? 0}m${level.padEnd(5)}\x1b[0m` : level.padEnd(5);
  const pairs = Object.entries(fields).map(([name, value]) => ` ${name}=${JSON.stringify(value)}`);
  return `${time.slice(11, 19)} ${tag} ${plain(message + pairs.join(''))}`;
}

/** Readable on a terminal, JSON lines otherwise, and secrets masked in both. */
export function createLog(settings: Config['log'], masker: Masker, stream: NodeJS.WriteStream = process.stdout): Log {
  const json = settings.format === 'json' || (settings.format === 'auto' && !stream.isTTY);
  const logger = winston.createLogger({
    level: settings.level,
    format: winston.format.printf((line) =>
      json ? JSON.stringify(line) : readable(line as typeof line & Line, stream.isTTY),
    ),
    transports: [new winston.transports.Stream({ stream })],
  });
  const at = (level: string): Log['info'] =>
    logger.isLevelEnabled(level)
      ? (message, fields) => {
          logger.log({ time: new Date().toISOString(), level, ...masker.value({ message, ...fields }) });
        }
      : () => undefined;
  return { debug: at('debug'), info: at('info'), warn: at('warn'), error: at('error') };
}
