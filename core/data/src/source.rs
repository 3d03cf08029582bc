//! The `data` field of an example: which files it needs, and the dataset that they make.

use crate::{Dataset, Images, Lines, Points, Settings, Spiral};
use alloc::{collections::BTreeMap, rc::Rc, string::String, vec::Vec};
use gradloom_graph::{Result, error, fail};
use serde_json::Value;

/// The contents of data files, by path. Datasets share them rather than copy them.
#[derive(Default)]
pub struct Files(BTreeMap<String, Rc<Vec<u8>>>);

impl Files {
    pub fn insert(&mut self, path: &str, bytes: Vec<u8>) {
        self.0.insert(path.into(), Rc::new(bytes));
    }

    pub fn get(&self, path: &str) -> Result<&Rc<Vec<u8>>> {
        self.0.get(path).ok_or_else(|| error!("it has not been loaded").at("file", path))
    }
}

#[derive(Clone, Debug)]
pub enum Source {
    Spiral(Spiral),
    /// Each pair is the paths of the images and of their labels.
    Images {
        classes: usize,
        files: Vec<[String; 2]>,
        held_out: Vec<[String; 2]>,
    },
    Lines {
        files: Vec<String>,
    },
}

#[derive(Clone)]
pub enum Data {
    Points(Rc<Points>),
    /// The last `held_out` rows are the data's own test set.
    Images {
        images: Rc<Images>,
        held_out: usize,
    },
    Lines(Rc<Lines>),
}

impl Source {
    pub fn parse(value: &Value) -> Result<Source> {
        let settings = Settings::new(value)?;
        match settings.text("kind")? {
            "spiral" => {
                settings.only(&["kind", "credit", "points", "classes", "turns", "noise"])?;
                Ok(Source::Spiral(Spiral {
                    points: settings.integer("points", 10..=10_000, 1000)? as usize,
                    classes: settings.integer("classes", 2..=10, 2)? as usize,
                    turns: settings.number("turns", 0.0..=10.0, 1.5)? as f32,
                    noise: settings.number("noise", 0.0..=1.0, 0.0)? as f32,
                }))
            }
            "images" => {
                settings.only(&["kind", "credit", "classes", "files", "held_out"])?;
                Ok(Source::Images {
                    classes: settings.integer("classes", 2..=256, 10)? as usize,
                    files: settings.list("files", image_paths)?,
                    held_out: if settings.has("held_out") {
                        settings.list("held_out", image_paths)?
                    } else {
                        Vec::new()
                    },
                })
            }
            "lines" => {
                settings.only(&["kind", "credit", "files"])?;
                let path = |item: &Value| item.as_str().map(String::from).ok_or_else(|| error!("expected a path"));
                Ok(Source::Lines { files: settings.list("files", path)? })
            }
            kind => fail!("unknown kind \"{kind}\": use spiral, images or lines"),
        }
        .and_then(Source::without_repeats)
    }

    /// A file that came twice could be both trained on and held out.
    fn without_repeats(self) -> Result<Source> {
        let mut paths = self.paths();
        paths.sort_unstable();
        if let Some(pair) = paths.windows(2).find(|pair| pair[0] == pair[1]) {
            fail!("the file \"{}\" is listed twice", pair[0]);
        }
        Ok(self)
    }

    /// The files that `load` reads.
    pub fn paths(&self) -> Vec<&str> {
        match self {
            Source::Spiral(_) => Vec::new(),
            Source::Images { files, held_out, .. } => {
                files.iter().chain(held_out).flatten().map(String::as_str).collect()
            }
            Source::Lines { files } => files.iter().map(String::as_str).collect(),
        }
    }

    pub fn load(&self, contents: &Files, seed: u64) -> Result<Data> {
        match self {
            Source::Spiral(spiral) => Ok(Data::Points(Rc::new(spiral.generate(seed)))),
            Source::Images { classes, files, held_out } => {
                let mut images = Images::new(*classes);
                files.iter().try_for_each(|[pixels, labels]| images.append(contents, pixels, labels))?;
                let training = images.rows();
                held_out.iter().try_for_each(|[pixels, labels]| images.append(contents, pixels, labels))?;
                Ok(Data::Images { held_out: images.rows() - training, images: Rc::new(images) })
            }
            Source::Lines { files } => {
                let mut lines = Vec::new();
                for path in files {
                    lines.extend(Lines::split(contents.get(path)?).map_err(|error| error.at("file", path))?);
                }
                Ok(Data::Lines(Rc::new(Lines::new(&lines))))
            }
        }
    }
}

fn image_paths(value: &Value) -> Result<[String; 2]> {
    let settings = Settings::new(value)?;
    settings.only(&["images", "labels"])?;
    Ok([settings.text("images")?.into(), settings.text("labels")?.into()])
}

impl Data {
    pub fn dataset(&self) -> Rc<dyn Dataset> {
        match self {
            Data::Points(points) => points.clone(),
            Data::Images { images, .. } => images.clone(),
            Data::Lines(lines) => lines.clone(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use serde_json::json;

    #[test]
    fn bad_settings_are_named() {
        for (data, expected) in [
            (json!("spiral"), "expected an object, not \"spiral\""),
            (json!({}), "kind is missing: it must be a string"),
            (json!({"kind": "audio"}), "unknown kind \"audio\""),
            (json!({"kind": "spiral", "nosie": 0.1}), "unknown field \"nosie\""),
            (json!({"kind": "spiral", "points": 99.5}), "points must be a whole number from 10 to 10000, not 99.5"),
            (json!({"kind": "spiral", "classes": -2}), "classes must be a whole number from 2 to 10, not -2"),
            (json!({"kind": "spiral", "noise": "0.1"}), "noise must be a number from 0 to 1, not \"0.1\""),
            (json!({"kind": "lines", "files": []}), "files must be a list of one or more items"),
            (json!({"kind": "lines", "files": ["a", "b", "a"]}), "the file \"a\" is listed twice"),
            (json!({"kind": "images", "files": [{"images": "a"}]}), "files[0]: labels is missing"),
        ] {
            let message = Source::parse(&data).unwrap_err().message;
            assert!(message.starts_with(expected), "{data}: {message}");
        }
    }
}
