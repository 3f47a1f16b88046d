// The last hour of some made-up systems. In most, `db` goes wrong a minute before the alert, each in another way.
export const NOW = Math.floor(Date.now() / 1000);
export const BEGAN = NOW - 240;
const FAULT = BEGAN - 60;
/** Samples go on past now, so that a slow test still finds fresh ones. */
const LAST = NOW + 600;

let seed = 1;
const noisy = (value) => value * (0.9 + (0.2 * (seed = (seed * 48_271) % 2_147_483_647)) / 2_147_483_647);
const shifting =
  (before, after, at = FAULT) =>
  (time) =>
    time < at ? before : after;

function gauge(name, labels, valueAt, { from = NOW - 3600, to = LAST, step = 15, exact = false, skip } = {}) {
  const times = Array.from({ length: Math.floor((to - from) / step) + 1 }, (_, n) => from + n * step);
  const points = times.map((time) => [time, exact ? valueAt(time) : noisy(valueAt(time))]);
  return { name, labels, points: points.filter(([time]) => !skip?.(time)) };
}

function counter(name, labels, rateAt, { resetAt = Infinity, skip, ...options } = {}) {
  let [count, last] = [0, 0];
  const points = gauge(name, labels, rateAt, options).points.map(([time, rate]) => {
    count = (last < resetAt && time >= resetAt ? 0 : count) + rate * 15;
    last = time;
    return [time, count];
  });
  return { name, labels, points: points.filter(([time]) => !skip?.(time)) };
}

/** `seriesOf(labels, pick)` is called for each service; `pick(healthy, faulty)` gives `faulty` only for `db`. */
const system = (name, seriesOf) =>
  ['web', 'api', 'db'].flatMap((service) =>
    seriesOf({ system: name, service }, (healthy, faulty) => (service === 'db' ? faulty : healthy)),
  );
const memory = (labels, pick, options, at = FAULT) =>
  gauge('memory_bytes', labels, shifting(1e8, pick(1e8, 4e8), at), options);
const requests = (labels, options) => counter('http_requests_total', labels, () => 10, options);

export const HISTORY = [
  gauge('error_ratio', { system: 'shop', service: 'cart', user: 'ana@example.com' }, shifting(0.01, 0.42), {
    exact: true,
  }),
  gauge('error_ratio', { system: 'shop', service: 'search', user: 'bo@example.com' }, () => 0.01),
  // What a recovery check may find. No series here ends with a staleness marker.
  ...Object.entries({
    steady: [{}],
    slow: [{ step: 240, from: NOW - 3780 }],
    stalled: [{ to: NOW - 150 }],
    late: [{ from: NOW - 60 }],
    patchy: [{ skip: (time) => time > NOW - 1750 && time < NOW - 60 }],
    rollout: [
      { pod: 'old', to: NOW - 600 },
      { pod: 'new', from: NOW - 600 },
    ],
    rare: [{ path: '/' }, { path: '/old', to: NOW - 600 }, { path: '/new', from: NOW - 60 }],
    halved: [{ service: 'web' }, { service: 'db', to: NOW - 600 }],
  }).flatMap(([story, list]) =>
    list.map(({ from, to, step, skip, ...labels }) =>
      gauge('lag', { story, ...labels }, () => 0.01, { from, to, step, skip }),
    ),
  ),
  // New pods have no series for errors until their first one.
  ...Object.entries({ mended: LAST, dead: NOW - 600, failing: LAST }).flatMap(([story, to]) => [
    counter('calls_total', { story, code: '200' }, () => 10, { to }),
    counter('calls_total', { story, code: '500' }, () => 5, { to: story === 'failing' ? to : NOW - 2400 }),
    counter('call_errors_total', { story }, () => 5, { to: story === 'failing' ? to : NOW - 2400 }),
    gauge('story:errors:rate5m', { story }, () => 5, { to: story === 'failing' ? to : NOW - 2400 }),
    gauge('story:calls:rate5m', { story }, () => 15, { to }),
    counter('wait_bucket', { story, le: '0.01' }, () => 10, { to, exact: true }),
    counter('wait_bucket', { story, le: '+Inf' }, () => 10, { to, exact: true }),
  ]),
  // Neither says that the errors are over: one's exporter has died, and the other counts no errors.
  counter('log_errors_total', { story: 'mended', job: 'mtail' }, () => 5, { to: NOW - 2400 }),
  counter('cache_hits_total', { story: 'mended' }, () => 5, { to: NOW - 2400 }),
  counter('calls_total', { story: 'pushed', code: '200' }, () => 10),
  counter('calls_total', { story: 'pushed', code: '500' }, () => 0.1, { to: NOW - 150 }),
  ...Object.entries({ web: 10, admin: 0 }).flatMap(([path, rate]) => [
    counter('calls_total', { story: 'quiet', path, code: '200' }, () => rate),
    counter('calls_total', { story: 'quiet', path, code: '500' }, () => 0),
  ]),
  gauge('lead', { story: 'steady' }, () => 0.01),
  // A client library has no series for a status until it first occurs.
  ...system('errors', (labels, pick) => [
    requests({ ...labels, code: '200' }),
    ...pick([], [counter('http_requests_total', { ...labels, code: '503' }, () => 4, { from: FAULT })]),
  ]),
  ...system('slow', (labels, pick) => [
    counter('request_duration_seconds_count', labels, () => 10),
    counter('request_duration_seconds_sum', labels, shifting(0.5, pick(0.5, 5))),
    counter('request_duration_seconds_bucket', { ...labels, le: '+Inf' }, () => 10),
  ]),
  ...system('buckets', (labels, pick) =>
    Object.entries({ 0.1: shifting(9, pick(9, 1)), 1: () => 10, '+Inf': () => 10 }).map(([le, rateAt]) =>
      counter('request_duration_seconds_bucket', { ...labels, le }, rateAt, { exact: true }),
    ),
  ),
  ...system('unnamed-counter', (labels, pick) => counter('cpu_time', labels, shifting(0.1, pick(0.1, 0.9)))),
  ...system('first-failure', (labels, pick) => [
    requests(labels),
    ...pick([], [gauge('job_failures_total', labels, () => 3, { from: FAULT, exact: true })]),
  ]),
  ...system('disk', (labels, pick) => gauge('filesystem_avail_bytes', labels, shifting(8e9, pick(8e9, 1e9)))),
  ...system('rollout', (labels, pick) => [
    memory({ ...labels, pod: 'old' }, pick, { to: FAULT - 1 }),
    memory({ ...labels, pod: 'new' }, pick, { from: FAULT }),
  ]),
  ...system('gone', (labels, pick) => requests(labels, { to: pick(LAST, FAULT) })),
  ...system('restart', (labels, pick) => requests(labels, { resetAt: pick(Infinity, FAULT) })),
  ...system('new', (labels, pick) => requests(labels, { from: pick(NOW - 3600, FAULT) })),
  ...system('short', (labels, pick) => memory(labels, pick, { from: FAULT - 100, step: 5 })),
  ...system('seldom', (labels, pick) => memory(labels, pick, { from: NOW - 14_400, step: 600 })),
  ...system('long-for', (labels, pick) => memory(labels, pick, {}, BEGAN - 840)),
  ...system('calm', (labels) => [
    requests({ ...labels, pod: 'a' }, { resetAt: BEGAN - 1500, skip: (time) => time > FAULT && time < FAULT + 100 }),
    requests({ ...labels, pod: 'b' }, { to: FAULT }),
    requests({ ...labels, pod: 'c' }, { from: FAULT }),
    counter('disk_written_bytes_total', labels, (time) => ((NOW - time) % 60 === 0 ? 1e6 : 0)),
    gauge('sessions_total', labels, () => 50),
  ]),
  ...system('chain', (labels) => {
    const after = { web: 1.5, api: 0.9, db: 0.6 }[labels.service];
    return gauge('latency_seconds', labels, shifting(0.05, after));
  }),
  ...Array.from({ length: 1200 }, (_, n) =>
    gauge('queue_depth', { system: 'wide', queue: `q${n}` }, shifting(n / 7, n === 7 ? 9000 : n / 7), { exact: true }),
  ),
];
