//! Compares one account of the changes with another.

use super::{Changes, Entry, Fate, Field, field::Values};

impl Changes {
    /// What holds whichever of the two comes true, if they concern the same objects and fields.
    pub fn common_with(mut self, other: &Self) -> Option<Self> {
        if !self.entries.keys().eq(other.entries.keys()) {
            return None;
        }
        for (ours, theirs) in self.entries.values_mut().zip(other.entries.values()) {
            let shape = |field: &Field| (field.sign, field.name.clone());
            let has_same_fields =
                (ours.fields.iter().map(shape)).eq(theirs.fields.iter().map(shape));
            // The fields of a new object only illustrate it.
            if ours.fate != theirs.fate || !has_same_fields && ours.fate != Fate::Create {
                return None;
            }
            for field in &mut ours.fields {
                if !theirs.fields.contains(field) {
                    field.values = Values::KnownAfterApply;
                }
            }
        }
        Some(self)
    }

    /// Takes in another way of creating the same set. What only one of the two creates depends on the cluster.
    pub fn or_creating(mut self, other: Self) -> Self {
        for (key, entry) in &mut self.entries {
            if !other.entries.contains_key(key) {
                entry.fate = Fate::CreateIfNeeded;
            }
        }
        for (key, entry) in other.entries {
            let fate = Fate::CreateIfNeeded;
            self.entries.entry(key).or_insert(Entry { fate, ..entry });
        }
        self
    }

    /// What a person has to look at: what is recreated, and what becomes of data.
    pub fn alarming(mut self) -> Self {
        self.entries.retain(|_, entry| entry.is_alarming());
        self
    }

    pub fn is_alarming(&self) -> bool {
        self.entries.values().any(Entry::is_alarming)
    }

    /// What is [alarming](Self::alarming), and whatever else `forecast` does not foresee.
    pub fn beyond(mut self, forecast: &Self) -> Self {
        self.entries.retain(|key, entry| {
            if entry.is_alarming() {
                return true;
            }
            let by_object = entry.object.as_ref().map(|object| forecast.key_of(object));
            let by_title = || forecast.entries.iter().find(|it| it.0.title == key.title);
            let foreseen = forecast.entries.get(by_object.as_ref().unwrap_or(key));
            let Some(foreseen) = foreseen.or_else(|| by_title().map(|(_, entry)| entry)) else {
                return true;
            };
            match (&foreseen.fate, &entry.fate) {
                (Fate::Update | Fate::Repair, Fate::Update | Fate::Repair) => {
                    entry.fields.retain(|field| !foreseen.foresees(field));
                    !entry.fields.is_empty()
                }
                (Fate::KeepIfData | Fate::DeleteWithData, Fate::Delete)
                | (Fate::CreateIfNeeded, Fate::Create) => false,
                (Fate::Whole(foreseen), Fate::Whole(fate)) => {
                    foreseen.split(' ').next() != fate.split(' ').next()
                }
                (foreseen, fate) => foreseen != fate,
            }
        });
        self
    }
}

impl Entry {
    fn is_alarming(&self) -> bool {
        matches!(
            self.fate,
            Fate::Recreate | Fate::ScaleDown | Fate::Keep | Fate::KeepIfData | Fate::DeleteWithData
        )
    }

    /// Drift spells the items of a list by their keys, so any field of a list that has drifted counts as foreseen.
    fn foresees(&self, field: &Field) -> bool {
        let list = |field: &Field| field.name.split('[').next().map(str::to_owned);
        self.fields.iter().any(|foreseen| {
            foreseen.overlaps(field) || foreseen.sign == '!' && list(foreseen) == list(field)
        })
    }
}
