import java.nio.file.Files;
import java.nio.file.Path;
import org.apache.lucene.analysis.Analyzer;
import org.apache.lucene.analysis.AnalyzerWrapper;
import org.apache.lucene.analysis.en.EnglishAnalyzer;
import org.apache.lucene.analysis.synonym.SolrSynonymParser;
import org.apache.lucene.analysis.synonym.SynonymGraphFilter;
import org.apache.lucene.analysis.synonym.SynonymMap;
import org.apache.lucene.document.Document;
import org.apache.lucene.document.Field;
import org.apache.lucene.document.TextField;
import org.apache.lucene.index.DirectoryReader;
import org.apache.lucene.index.IndexWriter;
import org.apache.lucene.index.IndexWriterConfig;
import org.apache.lucene.search.IndexSearcher;
import org.apache.lucene.search.ScoreDoc;
import org.apache.lucene.store.ByteBuffersDirectory;
import org.apache.lucene.util.QueryBuilder;

/**
 * Arguments: files of documents, queries and synonym rules, each with one per line. Prints the ten
 * best document rows of each query without the rules, and then of each query with them.
 */
public class SearchWithSynonyms {
    public static void main(String[] arguments) throws Exception {
        Analyzer english = new EnglishAnalyzer();
        ByteBuffersDirectory index = new ByteBuffersDirectory();
        try (IndexWriter writer = new IndexWriter(index, new IndexWriterConfig(english))) {
            for (String text : Files.readAllLines(Path.of(arguments[0]))) {
                Document document = new Document();
                document.add(new TextField("text", text, Field.Store.NO));
                writer.addDocument(document);
            }
        }
        SolrSynonymParser parser = new SolrSynonymParser(true, true, english);
        parser.parse(Files.newBufferedReader(Path.of(arguments[2])));
        SynonymMap rules = parser.build();
        Analyzer expanding = new AnalyzerWrapper(Analyzer.PER_FIELD_REUSE_STRATEGY) {
            protected Analyzer getWrappedAnalyzer(String field) {
                return english;
            }

            protected TokenStreamComponents wrapComponents(String field, TokenStreamComponents inner) {
                SynonymGraphFilter filter = new SynonymGraphFilter(inner.getTokenStream(), rules, false);
                return new TokenStreamComponents(inner.getSource(), filter);
            }
        };
        IndexSearcher searcher = new IndexSearcher(DirectoryReader.open(index));
        for (Analyzer analyzer : new Analyzer[] {english, expanding}) {
            QueryBuilder builder = new QueryBuilder(analyzer);
            builder.setAutoGenerateMultiTermSynonymsPhraseQuery(true);
            for (String query : Files.readAllLines(Path.of(arguments[1]))) {
                for (ScoreDoc hit : searcher.search(builder.createBooleanQuery("text", query), 10).scoreDocs) {
                    System.out.print(hit.doc + " ");
                }
                System.out.println();
            }
        }
    }
}
