# puppet apply --modulepath modules site.pp
jobfs::job { 'web':
  mount   => $facts['jobfs_mount'], # Without such a fact, /run/jobfs.
  owner   => 'nobody',
  spec    => epp('profile/web.nomad.hcl.epp', { release => 'v1' }),
  counts  => { web => 2 },
  secrets => { token => Sensitive('take this from a vault') },
}
