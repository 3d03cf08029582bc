//! Prints the operator reference as JSON. The build ships it beside the engine.

fn main() {
    println!("{}", gradloom_graph::schema::reference());
}
