/** The operator reference that `ops()` returns. */

export type DType = "f32" | "i32" | "i64" | "u8" | "bool";

export interface InputSchema {
  name: string;
  about: string;
  /** A parameter is trained; a state is saved but never trained. Either is created when left unwired. */
  role: "data" | "parameter" | "state";
  optional: boolean;
  variadic: boolean;
  dtypes: DType[];
}

export interface OutputSchema {
  name: string;
  about: string;
}

export interface AttrSchema {
  name: string;
  about: string;
  type: "int" | "float" | "bool" | "choice" | "ints" | "floats" | "tensor";
  required: boolean;
  /** Absent if the attribute is required; `null` means unset. */
  default?: unknown;
  nullable: boolean;
  /** Hard limits, inclusive. */
  min?: number;
  max?: number;
  /** A comfortable range for a slider, logarithmic if `log`. */
  slider?: [number, number];
  log: boolean;
  choices?: string[];
  /** A tuple's fixed length. One number stands for all its elements. */
  length?: number;
  advanced: boolean;
}

export interface OpSchema {
  name: string;
  category: string;
  summary: string;
  /** In TeX. */
  formula: string;
  kind: "layer" | "loss" | "optimizer";
  differentiable: boolean;
  inputs: InputSchema[];
  outputs: OutputSchema[];
  attrs: AttrSchema[];
  example: {
    attrs: Record<string, unknown>;
    inputs: { dtype: DType; shape: number[]; range: [number, number] }[];
  };
}
