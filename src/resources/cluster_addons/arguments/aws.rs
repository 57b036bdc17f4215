//! Names that go into configuration files and templates, and so are held to AWS's own alphabets.

use anyhow::{Result, ensure};
use protocol::Model;

use crate::validated::{Arn, validated_text};

validated_text!(
    /// The name of a cluster.
    ClusterName,
    |text| {
        ensure!(
            text.len() <= 100
                && text.starts_with(|first: char| first.is_ascii_alphanumeric())
                && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_.".contains(&byte)),
            "Invalid cluster name {text:?}\nUse up to 100 letters, digits, `-`, `_` and `.`, \
             beginning with a letter or a digit."
        );
        Ok(())
    }
);

validated_text!(
    /// The code of a region.
    Region,
    |text| {
        let parts: Vec<_> = text.split('-').collect();
        let word = |part: &&str| !part.is_empty() && part.bytes().all(|byte| byte.is_ascii_lowercase());
        ensure!(
            matches!(parts.split_last(), Some((number, words))
                if words.len() >= 2 && words.iter().all(word) && number.parse::<u8>().is_ok()),
            "Invalid AWS region {text:?}\nWrite it as `eu-west-1`, or leave it out for a cluster \
             that is not on AWS."
        );
        Ok(())
    }
);

validated_text!(
    /// The ID of a VPC.
    VpcId,
    |text| {
        let digits = text.strip_prefix("vpc-").unwrap_or_default();
        ensure!(
            !digits.is_empty() && digits.bytes().all(|digit| digit.is_ascii_hexdigit()),
            "Invalid VPC ID {text:?}\nWrite it as `vpc-0123456789abcdef0`."
        );
        Ok(())
    }
);

validated_text!(
    /// The ID of a Route 53 hosted zone.
    ZoneId,
    |text| {
        ensure!(
            !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_alphanumeric()),
            "Invalid hosted zone ID {text:?}\nWrite it as `Z0123456789ABCDEFGHIJ`."
        );
        Ok(())
    }
);

validated_text!(
    /// The ARN of an IAM role.
    RoleArn,
    |text| {
        let arn: Arn = text.parse()?;
        ensure!(
            arn.service() == "iam" && arn.resource().starts_with("role/"),
            "Not the ARN of a role: {text:?}\nWrite it as `arn:aws:iam::123456789012:role/NAME`."
        );
        Ok(())
    }
);

validated_text!(
    /// The ARN of a certificate in ACM or IAM.
    CertificateArn,
    |text| {
        let arn: Arn = text.parse()?;
        let (kind, _) = arn.resource().split_once('/').unwrap_or_default();
        ensure!(
            matches!((arn.service(), kind), ("acm", "certificate") | ("iam", "server-certificate")),
            "Not the ARN of a certificate: {text:?}\nWrite it as \
             `arn:aws:acm:eu-west-1:123456789012:certificate/ID`."
        );
        Ok(())
    }
);

/// Days that CloudWatch keeps a log group's events.
#[derive(Model, Clone, Copy)]
#[attribute(validate = Self::check)]
pub(crate) struct Retention(pub(crate) u32);

impl Retention {
    const DAYS: [u32; 22] = [
        1, 3, 5, 7, 14, 30, 60, 90, 120, 150, 180, 365, 400, 545, 731, 1096, 1827, 2192, 2557,
        2922, 3288, 3653,
    ];

    #[expect(
        clippy::trivially_copy_pass_by_ref,
        reason = "the derive calls it by reference"
    )]
    fn check(&self) -> Result<()> {
        ensure!(
            Self::DAYS.contains(&self.0),
            "CloudWatch has no retention of {} days\nChoose one of {}.",
            self.0,
            Self::DAYS.map(|days| days.to_string()).join(", ")
        );
        Ok(())
    }
}

impl Default for Retention {
    fn default() -> Self {
        Self(1)
    }
}
