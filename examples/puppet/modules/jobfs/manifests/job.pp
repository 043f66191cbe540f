# @summary One job of jobfs. The run waits for its rollout, and fails when that does.
#
# @param spec The text of the job file. Required unless the job is to be absent.
# @param owner The user that its tasks run as.
# @param counts By group. One that is left out is for the spec, an operator or an autoscaler to set.
# @param secrets By key. Others that the job has are left alone.
# @param timeout Seconds to wait.
define jobfs::job (
  Enum['running', 'paused', 'absent'] $ensure  = 'running',
  Optional[String[1]]                 $spec    = undef,
  String[1]                           $owner   = 'root',
  Hash[String[1], Integer[0]]         $counts  = {},
  Hash[String[1], Sensitive[String]]  $secrets = {},
  Integer[1]                          $timeout = 600,
  String[1]                           $mount   = '/run/jobfs',
) {
  $dir = "${mount}/jobs/${title}"

  Exec {
    provider  => shell,
    path      => '/usr/bin:/bin',
    timeout   => 0,
    logoutput => on_failure,
  }

  # Otherwise a removal would seem to have been done already.
  exec { "check that jobfs is mounted for ${title}":
    environment => "MOUNT=${mount}",
    command     => 'echo "jobfs is not mounted on $MOUNT"; exit 1',
    unless      => 'test -e "$MOUNT/summary"',
    before      => File[$dir],
  }

  if $ensure == 'absent' {
    file { $dir:
      ensure => absent,
      force  => true,
      backup => false,
    }
    ~> exec { "wait for the tasks of ${title} to end":
      environment => "DIR=${mount}/removed/${title}",
      command     => "test ! -d \"\$DIR\" || timeout ${timeout} cat \"\$DIR/wait\"",
      refreshonly => true,
    }
  } else {
    if $spec =~ Undef {
      fail("jobfs::job ${title} needs a spec")
    }

    file { $dir:
      ensure => directory,
      owner  => $owner,
      mode   => '0755',
    }

    # The pause and the secrets come before the spec, so that they hold from the first moment.
    if $ensure == 'paused' {
      file { "${dir}/paused":
        content => "paused by Puppet\n",
        replace => false,
        before  => File["${dir}/spec"],
      }
    } else {
      file { "${dir}/paused":
        ensure  => absent,
        backup  => false,
        require => File["${dir}/spec"],
        before  => Exec["wait for the rollout of ${title}"],
      }
    }

    $secrets.each |$key, $text| {
      file { "${dir}/secrets/${key}":
        content => $text,
        owner   => $owner,
        mode    => '0600',
        backup  => false,
        before  => File["${dir}/spec"],
      }
    }

    file { "${dir}/spec":
      content => $spec,
      owner   => $owner,
      mode    => '0640',
      before  => Exec["wait for the rollout of ${title}"],
    }

    # After the spec, which scales a group when it changes that group's count.
    $counts.each |$group, $count| {
      file { "${dir}/groups/${group}/count":
        content => "${count}\n",
        require => File["${dir}/spec"],
        before  => Exec["wait for the rollout of ${title}"],
      }
    }

    [$wait, $words] = $ensure ? {
      'paused' => ['wait.paused', 'paused'],
      default  => ['wait', 'healthy|complete'],
    }

    # Not `refreshonly`: it is to fail in every run while the rollout has failed.
    exec { "wait for the rollout of ${title}":
      environment => "DIR=${dir}/deployment",
      command     => "cd \"\$DIR\" && timeout ${timeout} cat ${wait} || { cat status cause; exit 1; }",
      unless      => "head -n 1 \"\$DIR/status\" | grep -qxE '${words}'",
    }
  }
}
