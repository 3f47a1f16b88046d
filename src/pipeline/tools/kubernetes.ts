import { z } from 'zod';
import type { ToolDeclarations } from './declaration.js';

const name = z.string().min(1);
const namespace = name;
const workload = name.describe('A Deployment, StatefulSet or DaemonSet: its name, or Kind/name.');

export const kubernetesTools = {
  inspect: {
    description:
      'Finds what is broken in a namespace, the likeliest root cause first. Each finding has its event, state or log line. It also says what was rolled out lately. Call it first.',
    input: z.strictObject({
      namespace,
      pod: name.optional().describe('The pod to start from.'),
      workload: name.optional().describe('The workload or Service to start from: its name, or Kind/name.'),
    }),
    writes: false,
  },
  get: {
    description:
      'Gives one object in full, or without `name` a line for each, those in trouble first. Credentials are hidden. Secrets and custom resources cannot be read.',
    input: z.strictObject({
      kind: name.describe('Such as Pod, Deployment, Service, ConfigMap or Node.'),
      namespace: namespace.optional().describe('Needed unless the kind is cluster-wide.'),
      name: name.optional(),
      selector: name.max(2000).optional().describe('A label selector for the list, such as app=cart.'),
    }),
    writes: false,
  },
  logs: {
    description:
      "Gives the end of a container's log. Name a `pod`, or a `workload` to get a pod of it that is failing.",
    input: z.strictObject({
      namespace,
      pod: name.optional(),
      workload: workload.optional(),
      container: name.optional().describe('By default one that is failing, or else the main one.'),
      previous: z.boolean().optional().describe('The log from before its last restart.'),
      lines: z.int().min(1).max(1000).optional().describe('100 by default.'),
    }),
    writes: false,
  },
  events: {
    description: "Lists a namespace's events, the latest warnings first.",
    input: z.strictObject({
      namespace,
      name: name.optional().describe("Only those of this object. A workload's name takes in its pods."),
    }),
    writes: false,
  },
  restart: {
    description: 'Begins a rolling restart of a workload. It does not wait for the new pods.',
    input: z.strictObject({ namespace, workload }),
    writes: true,
    sets: 'the pod template',
  },
  scale: {
    description: 'Sets the number of replicas of a Deployment or a StatefulSet.',
    input: z.strictObject({ namespace, workload, replicas: z.int().min(0).max(10_000) }),
    writes: true,
    sets: 'the replicas',
  },
  rollback: {
    description: "Begins to roll a workload's pods back to an earlier revision. It does not wait for the new pods.",
    input: z.strictObject({
      namespace,
      workload,
      revision: z.int().min(1).optional().describe('By default the last that differs by more than a restart.'),
    }),
    writes: true,
    sets: 'the pod template',
  },
} satisfies ToolDeclarations;
