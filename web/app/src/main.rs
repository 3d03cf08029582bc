fn main() {
    yew::Renderer::<gradloom_app::Shell>::new().render();
}
