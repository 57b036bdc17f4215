//! Identifiers of AWS.

use anyhow::ensure;

use super::validated_text;

validated_text!(
    /// The twelve digits of an account.
    AccountId,
    |text| {
        ensure!(
            is_account(text),
            "Invalid AWS account ID {text:?}\nIt has exactly 12 digits. Write it in quotes, so \
             that leading zeros stay."
        );
        Ok(())
    }
);

validated_text!(
    /// The name of a resource that belongs to an account.
    Arn,
    |text| {
        let valid = matches!(
            text.splitn(6, ':').collect::<Vec<_>>()[..],
            ["arn", partition, service, _region, account, resource]
                if partition.starts_with("aws")
                    && !service.is_empty()
                    && is_account(account)
                    && !resource.is_empty()
        );
        ensure!(
            valid && text.chars().all(|letter| letter.is_ascii_graphic()),
            "Invalid ARN {text:?}\nWrite it as `arn:aws:SERVICE:REGION:ACCOUNT:RESOURCE`, such as \
             `arn:aws:iam::123456789012:role/admin`."
        );
        Ok(())
    }
);

impl Arn {
    pub(crate) fn service(&self) -> &str {
        self.split(':').nth(2).unwrap_or_default()
    }

    /// What follows the account, such as `role/admin`.
    pub(crate) fn resource(&self) -> &str {
        self.splitn(6, ':').nth(5).unwrap_or_default()
    }
}

fn is_account(text: &str) -> bool {
    text.len() == 12 && text.bytes().all(|digit| digit.is_ascii_digit())
}
