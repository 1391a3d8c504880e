# frozen_string_literal: true

desc "Run the benchmarks, or some of reading, listing, commands, memory and databases: rake bench[reading,listing]"
task :bench, [:group] => :compile do |_, arguments|
  ruby "-Ilib", "bench/run.rb", *arguments.to_a
end
