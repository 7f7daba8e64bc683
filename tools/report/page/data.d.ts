// What the page reads: a command's JSON document, and the detail that page.cpp adds to it.

interface Choice {
  algorithm: string;
  protocol: string;
  channels: number;
}

interface Bottleneck {
  kind: string;
  name: string;
}

interface Culprit {
  name: string;
  healthy_time_us: number;
}

interface Ranged {
  time_low_us?: number;
  time_high_us?: number;
}

/** The reason for each thing that widens a range. */
type RangeNotes = Record<string, string>;

interface Result extends Choice, Ranged {
  collective: string;
  size_bytes: number;
  time_us?: number;
  algbw_GBps?: number;
  busbw_GBps?: number;
  bottleneck?: Bottleneck;
  seeds?: Record<"best" | "worst", { time_us: number; busbw_GBps: number }>;
  culprit?: Culprit;
  what_if?: boolean;
  moe?: { kernel: string; copies: number; deepep_GBps?: number };
  gain?: number | null;
}

type TimedResult = Result & Required<Pick<Result, "time_us" | "algbw_GBps" | "busbw_GBps" | "bottleneck">>;

interface Startup extends Ranged {
  time_us: number;
  init_us: number;
  phases_us: Record<string, number>;
}

interface Operation {
  name: string;
  stream: string;
  runs: number;
  work: string;
  alone_us?: number;
  in_company_us?: number;
  exposed_us?: number;
  waiting_us?: number;
  critical_us?: number;
}

interface CollectiveOperation extends Result {
  group: string;
  communicators: number;
  ranks: number;
}

interface Shares {
  compute_us: number;
  communication_us: number;
  exposed_us: number;
  waiting_us: number;
  idle_us: number;
}

interface Task {
  operation: string;
  repetition: number[];
  rank: number;
  stream: string;
  step: number;
  start_us: number;
  waiting_us: number;
  end_us: number;
}

/** The figures are of the mean step. */
interface StepFigures extends Shares, Ranged {
  time_us: number;
  steps: number;
  ranks: (Shares & { rank: number; stands_for: number })[];
}

/** A recording and its prediction have the same tasks in the same order. */
interface Steps extends StepFigures {
  timeline: Task[];
  /** Of the steps that are drawn. */
  step_ends_us: number[];
}

interface Workload {
  operations: Operation[];
  recorded?: StepFigures & { assumptions: string[] };
}

interface TimedWorkload extends Workload, Steps {
  time_without_sharing_us: number;
  critical_host_us: number;
  /** Of the steps and ranks that are drawn. */
  tasks_left_out: number;
  recorded?: Steps & { assumptions: string[]; resized: boolean };
}

interface RunDocument {
  results: Result[];
  culprit?: Culprit | null;
  workload?: Workload | TimedWorkload;
  startup?: Startup;
  range_notes: RangeNotes;
}

type Parts = Record<"nodes" | "nics" | "switches" | "cables", number>;

/** Of a point that has rivals. Points go by their `number`. */
interface Placing {
  mean_time_us: number;
  as_fast: boolean;
  slowdown: number;
  slowdown_low: number | null;
  slowdown_high: number | null;
  slowdown_within_noise: boolean | null;
  compared_cost?: number;
  saving?: number | null;
  unbeaten?: boolean;
  beaten_by?: number | null;
  beaten_within_noise?: boolean | null;
}

interface Comparison {
  points: number[];
  per_gpu: boolean;
  choice: number;
  steps_down: number[];
  headline: string;
  findings: string[];
  caveats: string[];
}

interface SweepPoint {
  number: number;
  label: string;
  comparison?: number;
  parts?: Parts;
  cost?: number | null;
  cost_of?: Record<keyof Parts, number | null>;
  ranks: number | null;
  mean_gain: number | null;
  mean_gain_low: number | null;
  mean_gain_high: number | null;
  mean_gain_within_noise: boolean | null;
  collective_gains: Record<string, number | null>;
  work: number | null;
  same_work: boolean | null;
  work_changes: string[];
  same_work_gain: number | null;
  switch_ports?: Record<string, number>;
  error: string | null;
  results: TimedResult[];
  workload?: StepFigures;
  startup?: Startup;
}

interface SweepDocument {
  baseline: SweepPoint;
  points: SweepPoint[];
  comparisons: Comparison[];
  no_effect: string[];
  recorded?: { time_us: number; assumptions: string[] };
  range_notes: RangeNotes;
}

interface SweepAxis {
  key: string;
  heading: string;
  labels: string[];
}

interface SweepGrid {
  axes: SweepAxis[];
  /** By `number`. */
  points: { steps: number[]; tiers: Tiers }[];
}

interface Case {
  name: string;
  status: "ok" | "wrong" | "skipped";
  settings: Record<string, string | number>;
  size_bytes: number;
  measured_us: number | null;
  predicted_us: number | null;
  spread: number;
  note: string;
}

interface ValidateDocument {
  hardware: Record<string, string | number>;
  cases: Case[];
  busy: { note: string }[];
}

type Verdict = "normal" | "slow" | "fast" | "failed" | "unknown";

interface CheckedPoint {
  size_bytes: number;
  measured_us: number;
  predicted_us: number;
  expected_min_us: number;
  expected_max_us: number;
  measured_busbw_GBps: number;
  predicted_busbw_GBps: number;
  standing: Verdict;
  judged: boolean;
  wrong: boolean;
  in_place_us: number | null;
}

interface Cause {
  cause: string;
  detail: string;
  evidence: string;
  next_step: string;
  place: number;
  tied: boolean;
  fits: boolean;
  in_log: boolean;
}

/** What may be null is so in a run with no points. */
interface CheckedRun {
  file: string;
  line: number;
  collective: string | null;
  ranks: number;
  nodes: number;
  machine: string | null;
  verdict: Verdict;
  slowdown: number | null;
  summary: string;
  wrong_data: boolean;
  bottleneck: Bottleneck | null;
  assumptions: { assumed: string; set_with: string }[];
  doubts: string[];
  notes: string[];
  points: CheckedPoint[];
  causes: Cause[];
  hosts: string[];
  device: number;
  /** Its place in `tests`. Traces have none, and give null. */
  test: number;
  over_peers: number | null;
  stands_out: boolean;
}

interface SuspectPart {
  name: string;
  title: string;
  evidence: string;
  tied_with: string[];
  hosts: string[];
  runs: number[];
  causes: Pick<Cause, "cause" | "detail" | "next_step" | "place" | "fits">[];
}

interface TestSummary {
  name: string;
  runs: number;
  failed: number;
  lagging: number;
  typical_run: number | null;
}

interface CheckedKind {
  call: string;
  group: string;
  ranks: number;
  size_bytes: number;
  count: number;
  beside: string;
  measured_us: number | null;
  predicted_us: number;
  expected_min_us: number;
  expected_max_us: number;
  standing: Verdict;
  run: number | null;
}

interface CheckedRank {
  rank: number;
  compute_us: number;
  waiting_us: number;
  idle_us: number;
  late_by_us: number;
}

interface CheckedTrace {
  job: string;
  step_us: number | null;
  calls: CheckedKind[];
  by_rank: CheckedRank[];
}

interface CheckDocument {
  trace?: CheckedTrace;
  summary: string;
  is_fleet: boolean;
  counts: Record<Verdict, number>;
  hosts: string[];
  suspects: SuspectPart[];
  untested: string[];
  next_tests: { command: string; reason: string }[];
  tests: TestSummary[];
  assumptions: CheckedRun["assumptions"];
  runs: CheckedRun[];
}

interface CheckDetail {
  /** By point. */
  choices: { algorithm: string; protocol: string }[];
  /** By cause and point: the time, if it was simulated. */
  curves: (number | null)[][];
  /** Its place in `systems`. */
  system?: number;
}

interface Device {
  name: string;
  kind: "gpu" | "cpu" | "switch" | "nvswitch" | "nic" | "port";
  host: number;
  about: string;
  children: number[];
}

/** For a kind with a parent, that is `b`. */
interface Link {
  kind: "nvlink" | "pcie" | "c2c" | "cpu_link" | "port" | "internal";
  a: number;
  b: number;
  about: string;
  health: number;
}

interface MachineType {
  devices: Device[];
  links: Link[];
}

interface Machine {
  number: number;
  type: string;
  gpus: number[];
  cables: [link: number, leaf: number][];
}

interface Fabric {
  switches: { id: number; tier: number; name: string }[];
  trunks: { a: number; b: number; about: string }[];
}

interface Links {
  count: number;
  speed: string;
  /** Of all together. */
  GBps: number;
}

/** A whole network. */
interface Tiers {
  nodes: number;
  gpus: number;
  nodes_per_domain: number;
  has_fabric: boolean;
  planes: number;
  sites: number;
  distance: string;
  /** Within a tier, as between sites. */
  across: Links;
  /** From the leaves up. */
  tiers: { name: string; ports: number; switches: number; below: Links }[];
}

interface Load {
  name: string;
  busy: number;
  bytes: number;
  GBps: number;
  capacity_GBps: number;
}

type Slice = [
  rank: number,
  channel: number,
  lane: number,
  start_us: number,
  end_us: number,
  bytes: number,
  action: string,
  limit: string,
  wait: "none" | "launch" | "data" | "slot",
  waited_us: number,
];

interface Timeline {
  slices: Slice[];
  messages: [from: number, to: number, transport: string][];
  interval_us: number;
  counters: { name: string; busy: number[] }[];
  end_us: number;
  notes: string[];
}

interface RecordedCall extends TimedResult {
  /** "MACHINE:LINK>" is from `a` to `b`, "MACHINE:LINK<" is back, and "FROM>TO" is between switches. */
  loads: Record<string, Load | undefined>;
  /** One of each kind. */
  busiest: (Load & { kind: string })[];
  /** The busiest link that has so many tiers of switches below it. */
  by_level: Record<number, Load | undefined>;
  links_note?: string;
  timeline: Timeline;
}

/** Of a large cluster, a part. */
interface SystemDetail {
  about: string[];
  noun: "node" | "domain";
  machines_in_job: number;
  types: Record<string, MachineType>;
  machines: Machine[];
  fabric?: Fabric;
  tiers: Tiers;
  calls: RecordedCall[];
}

interface PageOf<Command, Document> {
  command: Command;
  document: Document & { warnings: string[] };
  systems: SystemDetail[];
}

type PageData =
  | PageOf<"run", RunDocument>
  | (PageOf<"sweep", SweepDocument> & { grid: SweepGrid })
  | (PageOf<"check", CheckDocument> & { runs: CheckDetail[] })
  | PageOf<"validate", ValidateDocument>;

// What the modules share.

type TipRow = [label: string, value: string, key?: Element];

interface Tip {
  title: string;
  rows: (TipRow | false | undefined)[];
}

type TableColumn<Row, Cell = string> = [
  heading: string,
  cell: (row: Row) => Cell | undefined,
  look?: "number" | "prose" | "named" | "gauged",
];

type Tile = [label: string, value: string, note: string];

/** What a command's module makes of its document. */
interface View {
  headline: string;
  tone?: "good" | "bad";
  about?: string[];
  tiles: Tile[];
  cards: (HTMLElement | false)[];
  /** Cards that are folded away, together with the table. */
  detail?: () => (HTMLElement | false)[];
  table: HTMLElement;
}
