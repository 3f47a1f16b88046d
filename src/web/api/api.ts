import { type Request, Router } from 'express';
import { readJson } from '../../alerts/body.js';
import { mapValues } from '../../base/values.js';
import type { Person } from '../../incidents/people.js';
import { Refusal } from '../../incidents/refusal.js';
import { amendAudit, audited } from '../../incidents/audit/audited.js';
import type { Service } from '../../incidents/service.js';
import { wayIn } from '../errors.js';
import { checked, MARKDOWN, name, type HttpDeps } from './endpoint.js';
import { ENDPOINTS } from './endpoints.js';
import { type Auth, tokenOf, Unauthorized } from '../auth.js';
import { bodyReader, sendJson, sendText } from '../wire.js';

const MOST_BODY_BYTES = 1_048_576;

/** Says who is asking, or refuses them. */
type OperatorOf = (request: Request) => Person | Promise<Person>;

export function byToken(auth: Auth): OperatorOf {
  return (request) => {
    const token = tokenOf(request.headers);
    const person = auth.operator(token);
    if (!person) throw new Unauthorized(`${token === null ? 'send' : 'that is not'} an operator's token, as bearer`);
    return person;
  };
}

export function api(deps: HttpDeps, operatorOf: OperatorOf): Router {
  const router = Router();
  const read = bodyReader(MOST_BODY_BYTES);
  for (const endpoint of ENDPOINTS) {
    const [method, path = ''] = endpoint.route.split(' ');
    const action = endpoint.action ?? path.split('/').findLast((word) => word !== ':id') ?? '';
    router[method === 'GET' ? 'get' : 'post'](path, async (request, response) => {
      const person = await operatorOf(request);
      const work = async (service: Service): Promise<unknown> => {
        const raw = inputOf(request, await read(request, response));
        const [id, input] = [checked(name, request.params.id ?? ''), checked(endpoint.input, raw)];
        amendAudit(service, { details: input as Record<string, unknown> });
        return endpoint.answer({ ...deps, service, person, id, input });
      };
      const subject = name.safeParse(request.params.id).data;
      const asked = { who: person.id, via: wayIn(request), action, subject };
      const answer = await (method === 'GET' ? work(deps.service) : audited(deps.service, asked, work));
      const status = endpoint.status ?? 200;
      if (endpoint.returns === MARKDOWN) sendText(response, status, MARKDOWN, String(answer));
      else sendJson(response, status, answer);
    });
  }
  // A stranger learns nothing of which routes exist.
  router.use('/api', async (request, _response, next) => {
    await operatorOf(request);
    next();
  });
  return router;
}

/** A POST's body or a GET's query. What comes in the other place would go unread, so it is refused. */
export function inputOf({ method, query }: Request, body: Buffer): unknown {
  if (method !== 'POST') {
    if (body.length > 0) throw new Refusal('invalid', 'a GET takes no body');
    return withoutEmpty(query);
  }
  if (Object.keys(query).length > 0) throw new Refusal('invalid', 'a POST takes no query parameters');
  return body.length > 0 ? readJson(body) : {};
}

/** `?status=` with nothing after it is no filter. */
export function withoutEmpty(query: Request['query']): Record<string, unknown> {
  return mapValues(query, (value) => (value === '' ? undefined : value));
}
