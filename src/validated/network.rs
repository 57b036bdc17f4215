//! IP addresses and ranges.

use std::net::IpAddr;

use anyhow::{bail, ensure};
use ipnet::IpNet;

use super::validated_text;

validated_text!(
    /// An IPv4 or IPv6 address.
    IpAddress,
    |text| {
        ensure!(
            text.parse::<IpAddr>().is_ok(),
            "Invalid IP address {text:?}\nWrite it like `192.0.2.7` or `2001:db8::7`."
        );
        Ok(())
    }
);

validated_text!(
    /// A range of IPv4 or IPv6 addresses.
    Cidr,
    |text| {
        // `IpNet` reads leading zeros, which some programs take for octal and Kubernetes refuses.
        let plain = text.split('/').next().is_some_and(|address| address.parse::<IpAddr>().is_ok());
        let (true, Ok(range)) = (plain, text.parse::<IpNet>()) else {
            bail!(
                "Invalid CIDR {text:?}\nWrite it like `192.0.2.0/24` or `2001:db8::/32`. \
                 A single IPv4 address ends in `/32`."
            );
        };
        ensure!(
            range == range.trunc(),
            "Ambiguous CIDR {text:?}\nWrite `{}` for the network, or `{}` for the one address.",
            range.trunc(),
            IpNet::from(range.addr())
        );
        Ok(())
    }
);

impl Cidr {
    /// Whether the range holds every address of its family.
    pub(crate) fn is_everyone(&self) -> bool {
        self.parse::<IpNet>()
            .is_ok_and(|range| range.prefix_len() == 0)
    }
}
