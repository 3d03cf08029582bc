//! An example as the visitor has edited it, with the way back.

use std::rc::Rc;

use crate::model::{Card, Catalogue, Document, Edit};

const MAX_UNDO: usize = 100;

pub struct Draft {
    pub document: Rc<Document>,
    pub selected: Card,
    original: Rc<Document>,
    past: Vec<(Rc<Document>, Card)>,
    /// Keystrokes and slider moves in one field are undone together.
    last_field: Option<(Card, String)>,
}

fn first_card(document: &Document) -> Card {
    document.nodes.first().map_or(Card::Optimizer, |node| Card::Node(node.name.clone()))
}

impl Draft {
    pub fn new(document: Document) -> Self {
        let document = Rc::new(document);
        Draft { selected: first_card(&document), original: document.clone(), document, past: vec![], last_field: None }
    }

    pub fn is_edited(&self) -> bool {
        self.document != self.original
    }

    pub fn can_undo(&self) -> bool {
        !self.past.is_empty()
    }

    pub fn edit(&mut self, edit: Edit, catalogue: &Catalogue) {
        let mut document = Document::clone(&self.document);
        let selected = document.apply(&edit, &self.selected, catalogue);
        let field = match edit {
            Edit::Set { card, attribute, .. } => Some((card, attribute)),
            _ => None,
        };
        self.replace(Rc::new(document), field);
        if let Some(selected) = selected {
            self.selected = selected;
        }
    }

    pub fn restore(&mut self) {
        self.replace(self.original.clone(), None);
        self.selected = first_card(&self.document);
    }

    pub fn undo(&mut self) {
        if let Some(earlier) = self.past.pop() {
            (self.document, self.selected) = earlier;
            self.last_field = None;
        }
    }

    fn replace(&mut self, document: Rc<Document>, field: Option<(Card, String)>) {
        if document == self.document {
            return;
        }
        if field.is_none() || field != self.last_field {
            if self.past.len() == MAX_UNDO {
                self.past.remove(0);
            }
            self.past.push((self.document.clone(), self.selected.clone()));
        }
        self.document = document;
        self.last_field = field;
    }
}
