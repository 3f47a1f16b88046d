// The library. It loads no web server, Slack client or database.
export { LoadError, type Problem } from './base/yaml/index.js';
export type { Cost } from './engine/cost/cost.js';
export type { Price } from './engine/cost/prices.js';
export type { CustomCall, CustomExecutor } from './engine/custom-executor.js';
export type { ToolCall, Usage } from './engine/executor.js';
export type { ApprovalRequest } from './engine/host.js';
export type { Action, EndedBy, Output, RunResult, RunStatus, StepResult, StepStatus } from './engine/result.js';
export type { ScoredMark } from './engine/trust/calibrate.js';
export type { Standing } from './engine/trust/standing.js';
export { calibrate } from './library/calibrate.js';
export type { Approve } from './library/approvals.js';
export { runPipeline, type RunOptions } from './library/run-pipeline.js';
