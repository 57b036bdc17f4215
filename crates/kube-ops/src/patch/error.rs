use crate::{Cause, Error, ObjectRef};

/// Why fields could not be taken or given back.
#[derive(Clone, Debug, thiserror::Error)]
pub enum PatchError {
    #[error(
        "{0} does not exist\n\nA patch waits for its target, and never creates it. Check its name and \
         namespace, or raise timeout."
    )]
    NoTarget(Box<ObjectRef>),
    #[error(
        "other managers have set these fields of {target}\n\n{}\n\nRemove the fields from the patch, or set \
         force = true to take them.",
        conflicts.join("\n")
    )]
    Contested {
        target: Box<ObjectRef>,
        conflicts: Vec<String>,
    },
    #[error(
        "the field manager {manager} already holds other fields or values of {target}\n\nApplying under its \
         name would remove them. Choose another field_manager, or import that manager's fields."
    )]
    ManagerInUse {
        target: Box<ObjectRef>,
        manager: String,
    },
    #[error(
        "no manager named {manager} has applied fields to {target}\n\nThose that have are: {others}."
    )]
    NoSuchManager {
        target: Box<ObjectRef>,
        manager: String,
        others: String,
    },
    #[error(
        "{0}\n\nThe object is not valid without the patch's fields. Have their owner set them again, or \
         apply the patch with on_destroy = \"keep\" and then destroy it."
    )]
    Indispensable(Error),
    #[error(transparent)]
    Cluster(#[from] Error),
}

impl PatchError {
    pub(super) fn explain(error: Error, target: &ObjectRef) -> Self {
        let causes = error.status().into_iter().flat_map(|status| &status.causes);
        let conflicts: Vec<_> = causes
            .filter(|cause| cause.reason == "FieldManagerConflict")
            .map(conflict)
            .collect();
        if conflicts.is_empty() {
            error.into()
        } else {
            Self::Contested {
                target: Box::new(target.clone()),
                conflicts,
            }
        }
    }

    /// Whether the target changed or went between our read and our write.
    pub(super) fn is_stale(&self) -> bool {
        matches!(self, Self::Cluster(error) if error.is_conflict() || error.is_not_found() || error.is_unknown_kind())
    }
}

fn conflict(cause: &Cause) -> String {
    let manager = cause.message.split('"').nth(1).unwrap_or(&cause.message);
    format!("  {}: {manager}", cause.field.trim_start_matches('.'))
}
