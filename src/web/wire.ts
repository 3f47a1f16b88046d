import type { ServerResponse } from 'node:http';
import express, { type Request, type Response } from 'express';

/** Reads a whole body, whatever type it claims: `curl -d` calls JSON a form. */
export function bodyReader(limit: number): (request: Request, response: Response) => Promise<Buffer> {
  const raw = express.raw({ type: () => true, limit });
  return (request, response) =>
    new Promise((resolve, reject) => {
      raw(request, response, (error?: Error) => {
        if (error) reject(error);
        else resolve((request.body as Buffer | undefined) ?? Buffer.alloc(0));
      });
    });
}

export function sendJson(response: ServerResponse, status: number, body: unknown): void {
  sendText(response, status, 'application/json', JSON.stringify(body));
}

export function sendText(response: ServerResponse, status: number, type: string, text: string): void {
  response.writeHead(status, {
    'content-type': `${type}; charset=utf-8`,
    'content-length': Buffer.byteLength(text),
    'cache-control': 'no-store',
    'x-content-type-options': 'nosniff',
  });
  response.end(text);
}
