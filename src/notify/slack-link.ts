// What the outbox asks of Slack. slack/ gives it, and app.ts brings the two together.
import type { NextFunction, Request, Response } from 'express';
import type { LaneSender } from './outbox/dispatcher.js';

export interface SlackHealth {
  /** `starting` until Slack has been heard from. */
  slack: { status: 'off' | 'starting' | 'ok' | 'unreachable' | 'unauthorized' | 'refusing'; error: string | null };
  socket: 'off' | 'connecting' | 'connected' | 'disconnected';
}

export interface SlackOptions {
  timeoutMs: number;
  onFailure: (error: string) => void;
}

export interface SlackLink {
  readonly groups: { members(groupId: string): Promise<ReadonlySet<string>> };
  start(): void;
  courierFor(lane: string): LaneSender;
  handleEvent(request: Request, response: Response, next: NextFunction): Promise<void>;
  health(): SlackHealth;
  /** Resolves once the clicks in hand have been answered. */
  answered(): Promise<void>;
  close(): Promise<void>;
}
