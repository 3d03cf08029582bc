//! Labelled grey images. They stay in the bytes of their IDX files, and become floats a batch at a time.

use crate::{Batch, Dataset, Files, idx};
use alloc::{rc::Rc, vec::Vec};
use gradloom_graph::{Result, error, fail};

pub struct Images {
    shards: Vec<Shard>,
    labels: Vec<u8>,
    classes: usize,
    /// Height and width.
    size: [usize; 2],
}

struct Shard {
    first_row: usize,
    file: Rc<Vec<u8>>,
    first_pixel: usize,
}

impl Images {
    const MAX_SIDE: usize = 256;

    pub fn new(classes: usize) -> Images {
        Images { shards: Vec::new(), labels: Vec::new(), classes, size: [0, 0] }
    }

    /// Appends the rows of a pair of IDX files.
    pub fn append(&mut self, files: &Files, images: &str, labels: &str) -> Result<()> {
        let (file, label_file) = (files.get(images)?, files.get(labels)?);
        let (count, size, first_pixel) = self.check_images(file).map_err(|error| error.at("file", images))?;
        let labels = self.check_labels(label_file, count).map_err(|error| error.at("file", labels))?;
        self.size = size;
        self.shards.push(Shard { first_row: self.labels.len(), file: file.clone(), first_pixel });
        self.labels.extend_from_slice(labels);
        Ok(())
    }

    fn check_images(&self, file: &[u8]) -> Result<(usize, [usize; 2], usize)> {
        let ([count, height, width], start) = idx::read_header(file)?;
        if count == 0 {
            fail!("it holds no images");
        }
        if [height, width].iter().any(|side| !(1..=Self::MAX_SIDE).contains(side)) {
            fail!("its images are {height} by {width}, but each side must be from 1 to {}", Self::MAX_SIDE);
        }
        if !self.shards.is_empty() && self.size != [height, width] {
            fail!("its images are {height} by {width}, but earlier ones are {} by {}", self.size[0], self.size[1]);
        }
        Ok((count, [height, width], start))
    }

    fn check_labels<'a>(&self, file: &'a [u8], images: usize) -> Result<&'a [u8]> {
        let ([count], start) = idx::read_header(file)?;
        if count != images {
            fail!("it has {count} labels for {images} images");
        }
        let labels = &file[start..];
        match labels.iter().position(|&label| usize::from(label) >= self.classes) {
            Some(row) => Err(error!("image {row} has the label {}, but classes is {}", labels[row], self.classes)),
            None => Ok(labels),
        }
    }

    /// Height and width.
    pub fn size(&self) -> [usize; 2] {
        self.size
    }

    pub fn pixels(&self, row: usize) -> &[u8] {
        let shard = &self.shards[self.shards.partition_point(|shard| shard.first_row <= row) - 1];
        let area = self.size[0] * self.size[1];
        &shard.file[shard.first_pixel + (row - shard.first_row) * area..][..area]
    }
}

impl Dataset for Images {
    fn rows(&self) -> usize {
        self.labels.len()
    }

    fn classes(&self) -> usize {
        self.classes
    }

    fn fill(&self, rows: &[usize], batch: &mut Batch) {
        let [height, width] = self.size;
        let features = batch.float_features(&[rows.len(), 1, height, width]);
        for (image, &row) in features.chunks_exact_mut(height * width).zip(rows) {
            image.iter_mut().zip(self.pixels(row)).for_each(|(value, &pixel)| *value = f32::from(pixel) / 255.0);
        }
        for (target, &row) in batch.targets_mut(&[rows.len()]).iter_mut().zip(rows) {
            *target = self.labels[row].into();
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::idx::tests::idx;
    use alloc::{string::ToString, vec};
    use gradloom_graph::Tensor;

    fn files() -> Files {
        let mut files = Files::default();
        files.insert("two images", idx(&[2, 1, 2], &[0, 255, 51, 102]));
        files.insert("two labels", idx(&[2], &[1, 0]));
        files.insert("one image", idx(&[1, 1, 2], &[255, 0]));
        files.insert("one label", idx(&[1], &[2]));
        files.insert("tall image", idx(&[1, 2, 1], &[0, 0]));
        files.insert("flat image", idx(&[1, 0, 1], &[]));
        files
    }

    #[test]
    fn rows_run_on_across_files() {
        let mut images = Images::new(3);
        images.append(&files(), "two images", "two labels").unwrap();
        images.append(&files(), "one image", "one label").unwrap();
        let mut batch = Batch::new("x", "y");
        images.fill(&[2, 0, 1], &mut batch);
        assert_eq!(batch.feeds()[0].1, Tensor::f32(&[3, 1, 1, 2], vec![1.0, 0.0, 0.0, 1.0, 0.2, 0.4]));
        assert_eq!(batch.targets(), [2, 1, 0]);
    }

    #[test]
    fn files_that_do_not_fit_are_named() {
        let mut images = Images::new(2);
        images.append(&files(), "two images", "two labels").unwrap();
        let mut message = |pixels, labels| images.append(&files(), pixels, labels).unwrap_err().to_string();
        assert_eq!(message("one image", "two labels"), "file \"two labels\": it has 2 labels for 1 images");
        assert_eq!(message("one image", "one label"), "file \"one label\": image 0 has the label 2, but classes is 2");
        assert!(message("tall image", "one label").contains("2 by 1, but earlier ones are 1 by 2"));
        assert!(message("flat image", "one label").contains("each side must be from 1"));
    }
}
