/** The JavaScript that wasm-bindgen writes for each flavour. The build generates `bindings.d.ts` from one of them. */
declare module "*/engine.js" {
  const glue: typeof import("./bindings.js");
  export = glue;
}
