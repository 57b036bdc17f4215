//! The two ingress controllers, and who may reach them.

use anyhow::{Result, anyhow, ensure};
use protocol::{At, Field, Model};

use super::aws::{CertificateArn, ZoneId};
use super::selection::Selection;
use crate::validated::{Cidr, DnsName};

const PRIVATE_NETWORKS: &[&str] = &["10.0.0.0/8", "172.16.0.0/12", "192.168.0.0/16"];
const EVERYONE: &[&str] = &["0.0.0.0/0"];

#[derive(Model, Default)]
#[attribute(validate = Self::check)]
pub(crate) struct Ingresses {
    /// The program behind both controllers. Defaults to `traefik`; `nginx` is ingress-nginx, which
    /// no longer gets security fixes.
    controller: Option<Controller>,
    /// The controller of class `admin`, which serves Argo CD and the dashboard over HTTPS. Without a
    /// `whitelist` it is internal, and admits only private addresses.
    admin: Option<Ingress>,
    /// The controller of the cluster's default class, for applications.
    default: Option<Ingress>,
}

#[derive(Model, Clone, Copy, Default)]
pub(crate) enum Controller {
    #[default]
    Traefik,
    Nginx,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Exposure {
    Admin,
    Default,
}

#[derive(Model)]
#[attribute(validate = Self::check)]
pub(crate) struct Ingress {
    /// The DNS name under which it serves hosts. The controller is installed only when this is set.
    domain: Option<DnsName>,
    /// The program behind this controller, if not `ingress.controller`.
    controller: Option<Controller>,
    /// The name of its `IngressClass`. Defaults to `admin`, or for the default controller to the
    /// program's name.
    class: Option<DnsName>,
    /// Whether its load balancer faces the internet. Defaults to true, except for an admin
    /// controller without a `whitelist`.
    public: Option<bool>,
    /// The CIDRs that may connect. For the default controller, everyone unless given. Without a
    /// `region` the controller checks them too, so the load balancer has to keep clients' addresses.
    #[attribute(validate = not_empty)]
    whitelist: Option<Vec<Cidr>>,
    /// Whether the AWS load balancer ends TLS with `tls.certificate_arn`, and HTTP redirects to
    /// HTTPS. Defaults to true with a `region`.
    enable_tls_termination: Option<bool>,
    /// The certificate and its zone.
    #[attribute(optional)]
    tls: Tls,
}

#[derive(Model, Default)]
pub(crate) struct Tls {
    /// Another name for `enable_tls_termination`.
    enabled: Option<bool>,
    /// The load balancer's certificate, which TLS termination needs.
    certificate_arn: Option<CertificateArn>,
    /// The certificate is for `*.` and this name. Defaults to `domain`; a plan warns if it does not
    /// cover the admin consoles.
    domain: Option<DnsName>,
    /// The Route 53 zone of the domain. When each controller names one, external-dns edits no other.
    zone_id: Option<ZoneId>,
}

/// A controller with its defaults settled.
pub(crate) struct Gateway<'a> {
    pub(crate) domain: &'a str,
    pub(crate) controller: Controller,
    pub(crate) class: &'a str,
    pub(crate) public: bool,
    pub(crate) whitelist: Vec<&'a str>,
    pub(crate) certificate: Option<&'a str>,
    pub(crate) certified_domain: &'a str,
    pub(crate) zone: Option<&'a str>,
}

impl Gateway<'_> {
    pub(crate) fn admits_everyone(&self) -> bool {
        self.whitelist == EVERYONE
    }
}

impl Exposure {
    pub(crate) const ALL: [Self; 2] = [Self::Admin, Self::Default];

    fn field(self) -> Field<Selection, Option<Ingress>> {
        Selection::INGRESS.then(match self {
            Self::Admin => Ingresses::ADMIN,
            Self::Default => Ingresses::DEFAULT,
        })
    }
}

impl Ingresses {
    pub(crate) fn controller(&self, exposure: Exposure) -> Controller {
        self.given(exposure)
            .and_then(|ingress| ingress.controller)
            .or(self.controller)
            .unwrap_or_default()
    }

    pub(crate) fn gateway(&self, exposure: Exposure, on_aws: bool) -> Option<Gateway<'_>> {
        let ingress = self.given(exposure)?;
        let domain = ingress.domain.as_deref()?;
        let admin = exposure == Exposure::Admin;
        let public = ingress
            .public
            .unwrap_or(!admin || ingress.whitelist.is_some());
        let whitelist = match &ingress.whitelist {
            Some(cidrs) => cidrs.iter().map(|cidr| &**cidr).collect(),
            // Elsewhere than on AWS, the whitelist is all that can make a load balancer internal.
            None if admin || (!public && !on_aws) => PRIVATE_NETWORKS.to_vec(),
            None => EVERYONE.to_vec(),
        };
        let controller = self.controller(exposure);
        Some(Gateway {
            domain,
            controller,
            class: ingress.class.as_deref().unwrap_or(if admin {
                "admin"
            } else {
                controller.as_str()
            }),
            public,
            whitelist,
            certificate: ingress
                .tls
                .certificate_arn
                .as_deref()
                .filter(|_| ingress.terminates_tls(on_aws)),
            certified_domain: ingress.tls.domain.as_deref().unwrap_or(domain),
            zone: ingress.tls.zone_id.as_deref(),
        })
    }

    pub(super) fn check_tls(&self, exposure: Exposure, on_aws: bool) -> Result<()> {
        let Some(ingress) = self.given(exposure) else {
            return Ok(());
        };
        let certificate = exposure
            .field()
            .then(Ingress::TLS)
            .then(Tls::CERTIFICATE_ARN);
        let has_certificate = ingress.tls.certificate_arn.is_some();
        if !on_aws && ingress.terminates_tls(has_certificate) {
            return Err(anyhow!(
                "TLS termination needs AWS\nIt is done by an AWS load balancer. Set `region`, or \
                 turn it off and give each Ingress a certificate."
            ))
            .at(exposure.field().then(Ingress::ENABLE_TLS_TERMINATION));
        }
        if ingress.terminates_tls(on_aws) && !has_certificate {
            return Err(anyhow!(
                "TLS termination needs a certificate\nSet `tls.certificate_arn`, or \
                 `enable_tls_termination = false`."
            ))
            .at(certificate);
        }
        Ok(())
    }

    fn check(&self) -> Result<()> {
        if self
            .admin
            .as_ref()
            .is_some_and(|admin| admin.public == Some(true) && admin.whitelist.is_none())
        {
            return Err(anyhow!(
                "A public admin ingress needs a whitelist\nIt serves Argo CD and the dashboard. List \
                 the CIDRs that may reach them; \"0.0.0.0/0\" opens them to the whole internet."
            ))
            .at(Self::ADMIN.then(Ingress::WHITELIST));
        }
        if let [Some(admin), Some(default)] =
            Exposure::ALL.map(|exposure| self.gateway(exposure, true))
            && admin.class == default.class
        {
            return Err(anyhow!(
                "Both controllers have the class {}\nThe default controller would serve the admin \
                 consoles. Give each a class of its own.",
                admin.class
            ))
            .at(Self::DEFAULT.then(Ingress::CLASS));
        }
        Ok(())
    }

    fn given(&self, exposure: Exposure) -> Option<&Ingress> {
        match exposure {
            Exposure::Admin => self.admin.as_ref(),
            Exposure::Default => self.default.as_ref(),
        }
    }
}

impl Ingress {
    fn terminates_tls(&self, by_default: bool) -> bool {
        self.enable_tls_termination
            .or(self.tls.enabled)
            .unwrap_or(by_default)
    }

    fn check(&self) -> Result<()> {
        match (self.enable_tls_termination, self.tls.enabled) {
            (Some(one), Some(other)) if one != other => Err(anyhow!(
                "`enable_tls_termination` and `tls.enabled` disagree\nThey are the same switch. \
                 Remove one of them."
            ))
            .at(Self::TLS.then(Tls::ENABLED)),
            _ => Ok(()),
        }
    }
}

fn not_empty(cidrs: &[Cidr]) -> Result<()> {
    ensure!(
        !cidrs.is_empty(),
        "An empty whitelist\nTo Kubernetes, it would mean everyone. List one or more CIDRs."
    );
    Ok(())
}
